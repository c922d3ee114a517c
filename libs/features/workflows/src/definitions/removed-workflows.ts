import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Database, json } from '#platform/database';
import { Publisher } from '#platform/events';
import { isRecentAbsence, type Workflow } from '#rules';
import { StoredWorkflow } from './workflow.entity.js';

type State = Pick<StoredWorkflow, 'paused' | 'listeningAfter' | 'isCatchingUp' | 'missedAfter'> & {
  firedAt: string | null;
};

/** A workflow that the config file loses and gets back keeps its pause and its schedule, and hears the events that it missed. */
@Injectable()
export class RemovedWorkflows {
  constructor(
    private readonly db: Database,
    private readonly publisher: Publisher,
  ) {}

  async remember({ orgId, id, version, paused, listeningAfter, isCatchingUp, ...row }: StoredWorkflow): Promise<void> {
    const missedAfter = row.missedAfter ?? (await this.publisher.lastPosition(orgId));
    const state: State = {
      paused,
      listeningAfter,
      isCatchingUp,
      missedAfter,
      firedAt: row.firedAt?.toISOString() ?? null,
    };
    await this.db.sql`
      UPDATE workflow_versions SET state_at_removal = ${json(state)}, removed_at = now()
      WHERE org_id = ${orgId} AND id = ${id} AND version = ${version}`;
  }

  /** Gives a workflow that has just been made the state that it had when it was removed. */
  async restore(saved: StoredWorkflow): Promise<void> {
    const { orgId, id, version, definition } = saved;
    const [former] = await this.db.sql<{ definition: Workflow; stateAtRemoval: State; removedAt: Date }>`
      SELECT * FROM workflow_versions
      WHERE org_id = ${orgId} AND id = ${id} AND version = ${version - 1} AND removed_at IS NOT NULL`;
    if (!former || !isRecentAbsence(former.removedAt)) return;
    const { paused, firedAt, ...listening } = former.stateAtRemoval;
    const listensAsBefore =
      definition.enabled &&
      former.definition.enabled &&
      isDeepStrictEqual(definition.trigger, former.definition.trigger);
    await this.db
      .repository(StoredWorkflow)
      .update(
        { orgId, id },
        { paused, firedAt: firedAt ? new Date(firedAt) : null, ...(listensAsBefore && listening) },
      );
  }
}
