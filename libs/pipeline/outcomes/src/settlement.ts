import { Injectable } from '@nestjs/common';
import { addressOf, itemEvents, ItemReads, Items, type StoredItem } from '#domain/projects';
import { RunLifecycle, Runs, type Run } from '#domain/runs';
import { Database } from '#platform/database';
import { EventLog, Hook, PARALLAX } from '#platform/events';
import { Queues } from '#platform/queue';
import { changesBetween, editsBetween, isCard, MARKERS, recordActs, type MarkerRecord } from '#rules';
import { isClaim, type Effect, type EffectStatus } from './effect.entity.js';
import type { Landed } from './perform.js';

/** Records that an effect has landed, or failed for good, together with what it did to the item. */
@Injectable()
export class Settlement {
  /** The item has no pending effect left. */
  readonly drained = new Hook<{ orgId: string; itemKey: string }>();
  /** This effect has failed for good. */
  readonly failed = new Hook<Effect>();
  /** A change of custody has landed, or a claim was refused. The run is locked. */
  readonly custodySettled = new Hook<{ run: Run; effect: Effect; refusal: string | null; isOutage: boolean }>();

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
  ) {}

  /** Returns whether the item may have another pending effect. */
  settle(effect: Effect, landed: Landed, error: string | null, isOutage = false): Promise<boolean> {
    return this.db.transaction(async () => {
      // The run is locked before the item, as everywhere.
      const run = await this.runs.lock(effect.orgId, effect.runId);
      const item = await this.items.lock(effect.itemId);
      // A refused claim ends the run, so it is not listed as a failed write that could be retried.
      const isRefusedClaim = !!error && isClaim(effect.write);
      const status = isRefusedClaim ? 'superseded' : error ? 'failed' : 'landed';
      const settled = await this.record(effect, status, error);
      if (!settled) return true;

      if (effect.write.kind !== 'comment') await this.updateItem(item, run, effect, landed, !!error);
      if (isRefusedClaim) {
        await this.db.sql`
          UPDATE effects SET status = 'superseded', settled_at = now() WHERE run_id = ${run.id} AND status = 'pending'`;
      }
      if (effect.write.kind === 'custody' && status !== 'failed')
        await this.custodySettled.emit({ run, effect, refusal: error, isOutage });
      if (error && !isRefusedClaim) {
        await this.runs.showEffectError(run.id, error);
        await this.failed.emit(effect);
        await this.lifecycle.record(
          run,
          'effect.failed',
          PARALLAX,
          `could not write its ${effect.write.kind}: ${error}`,
        );
      }
      if (!settled.hasMore || isRefusedClaim) await this.drained.emit(effect);
      return settled.hasMore;
    });
  }

  /** Settles an effect whose item is gone. That is not a failure, since nobody could mend it and nothing is left undone. */
  dismiss(effect: Effect, why: string): Promise<void> {
    return this.db.transaction(async () => {
      await this.runs.lock(effect.orgId, effect.runId);
      const item = await this.items.lock(effect.itemId);
      const settled = await this.record(effect, 'superseded', why);
      if (!settled) return;
      if (item.watched) await this.reads.ask(item.projectUid, [addressOf(item)]);
      if (!settled.hasMore) await this.drained.emit(effect);
    });
  }

  /** Undefined when another attempt has taken the effect over. */
  private async record({ id, attempts }: Effect, status: EffectStatus, error: string | null) {
    const [settled] = await this.db.sql<{ hasMore: boolean }>`
      UPDATE effects e SET status = ${status}, last_error = ${error}, settled_at = now()
      WHERE id = ${id} AND attempts = ${attempts} AND status = 'pending'
      RETURNING EXISTS (SELECT FROM effects o WHERE o.item_id = e.item_id AND o.status = 'pending' AND o.id <> e.id) AS has_more`;
    return settled;
  }

  private async updateItem(item: StoredItem, run: Run, { write }: Effect, landed: Landed, failed: boolean) {
    const before = item.snapshot;
    const snapshot = landed.reduce((changed, change) => ({ ...changed, ...change(changed) }), before);
    const edits = editsBetween(before, snapshot);
    // Our writes are trusted as far as whatever started their run.
    const link = { id: run.id, depth: run.depth, trusted: !run.trigger.byStranger };
    const act = { by: PARALLAX, trusted: link.trusted, ours: true, run: link } as const;
    const authorship =
      item.authorship &&
      recordActs(
        item.authorship,
        edits.map((edit) => [edit, act]),
      );
    const marker = write.kind === 'marker' ? nextRecord(item.marker, write.label, run, failed) : item.marker;
    const written = { ...item, snapshot, marker, authorship };
    await this.items.storeWritten(written);
    if (!item.watched || isCard(snapshot)) return;

    if (failed || item.rereadAfterEffect) await this.reads.ask(item.projectUid, [addressOf(item)]);
    if (!edits.length) return;
    const change = { changes: changesBetween(before, snapshot), own: { runId: run.id, routeId: run.routeId, before } };
    await this.log.append(
      itemEvents(written, change, { actor: PARALLAX, cause: 'effect', causeRunId: run.id, depth: run.depth }),
    );
    this.queues.wake('route', item.projectUid);
  }
}

function nextRecord(
  current: MarkerRecord | null,
  label: string | null,
  run: Run,
  failed: boolean,
): MarkerRecord | null {
  if (label && !failed) return { label, routeId: run.routeId ?? '', runId: run.id };
  const isInProgress = current?.label === MARKERS.inProgress;
  // We may have taken a done or failed marker off ourselves, and its absence must not read as a person's wish to run again.
  if (failed) return isInProgress ? current : null;
  return isInProgress ? null : current;
}
