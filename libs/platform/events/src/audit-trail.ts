import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { fieldChanges, truncate, type FieldChange } from '#rules';
import { AUDIT, EventLog } from './event-log.js';

/** One thing before and after a change. It is undefined where it did not exist. */
export interface Change {
  kind: string;
  id: string;
  before: object | undefined;
  after: object | undefined;
  /** The top-level fields of which only the fact of a change is recorded. */
  secrets?: readonly string[];
}

/** An API call that may change something, and who made it. */
export interface AuditedCall {
  orgId: string;
  actor: string;
  keyId: string;
  personId: string | undefined;
  address: string | undefined;
  /** The endpoint's name in the SDK. */
  action: string;
}

/** What an entry says of one thing. */
export interface AuditSubject {
  summary: string;
  kind?: string;
  subjectId?: string | undefined;
  /** What people called it at the time. */
  subjectName?: string | undefined;
  changes?: FieldChange[];
  details?: { path: string; value: string }[];
}

type Author = Pick<AuditedCall, 'orgId' | 'actor'> & Partial<AuditedCall>;

/** The data of an `audit` event. */
export type AuditData = Omit<AuditSubject, 'summary'> &
  Partial<Pick<AuditedCall, 'keyId' | 'personId' | 'address' | 'action'>>;

/** A port to the lib that knows an organization's secrets. */
export abstract class SecretMasks {
  abstract maskerFor(orgId: string): Promise<(text: string) => string>;
}

const LONGEST_VALUE = 10_000;

/**
 * Records who changed what, as events of the log. A writer that knows the state before and after calls `record` in its
 * own transaction. `during` reports a request that recorded nothing, so that its caller can describe it.
 */
@Injectable()
export class AuditTrail {
  private readonly calls = new AsyncLocalStorage<AuditedCall & { isOpen: boolean; isRecorded: boolean }>();

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly secrets: SecretMasks,
  ) {}

  /** Attributes whatever `work` records to `call`, and says whether it recorded anything. */
  async during<Result>(
    call: AuditedCall,
    work: () => Promise<Result>,
  ): Promise<{ result: Result; isRecorded: boolean }> {
    const state = { ...call, isOpen: true, isRecorded: false };
    const result = await this.calls.run(state, work).finally(() => (state.isOpen = false));
    return { result, isRecorded: state.isRecorded };
  }

  /** Records in the caller's transaction. It names `by.actor` when no request of that organization made the change. */
  async record(by: Author, changes: readonly Change[]): Promise<void> {
    const subjects = changes.flatMap(({ kind, id, before, after, secrets }): AuditSubject[] => {
      const fields = fieldChanges(before ?? {}, after ?? {}, secrets);
      const verb = !before ? 'added' : !after ? 'removed' : 'changed';
      const summary = `${verb} ${kind === id ? `the ${id}` : `${kind} ${id}`}`;
      const { name } = (after ?? before ?? {}) as { name?: string | null };
      return fields.length ? [{ summary, kind, subjectId: id, subjectName: name ?? undefined, changes: fields }] : [];
    });
    if (!subjects.length) return;
    const state = this.calls.getStore();
    const call = state?.isOpen && state.orgId === by.orgId ? state : undefined;
    await this.append(call ?? by, subjects);
    if (call) this.db.afterCommit(() => (call.isRecorded = true));
  }

  async append(by: Author, subjects: AuditSubject[]) {
    const { orgId, actor, keyId, personId, address, action } = by;
    const mask = await this.secrets.maskerFor(orgId);
    const shown = (text: string) => truncate(mask(text), LONGEST_VALUE);
    await this.log.append(
      subjects.map(({ summary, kind, subjectId, subjectName, changes, details }) => {
        const data: AuditData = {
          keyId,
          personId,
          address,
          action,
          kind,
          subjectId: subjectId && shown(subjectId),
          subjectName: subjectName && shown(subjectName),
          changes: changes?.map(({ path, before, after }) => ({
            path,
            before: before && shown(before),
            after: after && shown(after),
          })),
          details: details?.map(({ path, value }) => ({ path: shown(path), value: shown(value) })),
        };
        const decision = { outcome: 'noted', detail: shown(summary) } as const;
        return { orgId, type: AUDIT, actor, cause: keyId ? 'api' : 'server', data, decision };
      }),
    );
  }
}
