import { Injectable } from '@nestjs/common';
import { addressOf, itemEvents, ItemReads, Items, type StoredItem } from '#domain/projects';
import { RunLifecycle, Runs, type Run } from '#domain/runs';
import { Database, sql } from '#platform/database';
import { EventLog, Hook, PARALLAX } from '#platform/events';
import { Queues } from '#platform/queue';
import { changesBetween, editsBetween, isCard, MARKERS, recordActs, type MarkerRecord } from '#rules';
import { isClaim, type Effect, type EffectStatus } from './effect.entity.js';
import type { Landed } from './perform.js';

/** What an item records of the run that wrote to it. */
type Writer = Pick<Run, 'id' | 'depth' | 'routeId'> & { trusted: boolean; hasEnded: boolean };

/** A condition on `effects`: no other attempt has taken the effect over. */
const isStillOurs = ({ id, attempts }: Effect) => sql`id = ${id} AND attempts = ${attempts} AND status = 'pending'`;

const settling = (effect: Effect, status: EffectStatus, error: string | null) => sql`
  UPDATE effects SET status = ${status}, last_error = ${error}, settled_at = now() WHERE ${isStillOurs(effect)}`;

/** Whether the item has another pending effect. One that is planned meanwhile wakes the step by itself. */
const hasMoreThan = ({ id, itemId }: Effect) =>
  sql`EXISTS (SELECT FROM effects o WHERE o.item_id = ${itemId} AND o.status = 'pending' AND o.id <> ${id})`;

/** Records that an effect has landed, or failed for good, together with what it did to the item. */
@Injectable()
export class Settlement {
  /** The item has no pending effect left. It is not emitted for a write of a run that is known to go on. */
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
    const { write } = effect;
    if (write.kind === 'comment' && !error) return this.settleComment(effect);
    return this.db.transaction(async () => {
      const locked = await this.lock(effect);
      if (!locked) return true;
      const { item, writer, hasMore } = locked;
      // A refused claim ends the run, so it is not listed as a failed write that could be retried.
      const isRefusedClaim = !!error && isClaim(write);
      const status = isRefusedClaim ? 'superseded' : error ? 'failed' : 'landed';
      await this.db.write`${settling(effect, status, error)}`;
      if (write.kind !== 'comment') await this.updateItem(item, writer, effect, landed, !!error);
      if (isRefusedClaim) {
        await this.db.sql`
          UPDATE effects SET status = 'superseded', settled_at = now() WHERE run_id = ${effect.runId} AND status = 'pending'`;
      }
      if (error && !isRefusedClaim) await this.reportFailure(effect, error);
      else if (write.kind === 'custody') {
        const run = await this.runs.lock(effect.orgId, effect.runId);
        await this.custodySettled.emit({ run, effect, refusal: error, isOutage });
      }
      if ((!hasMore && writer.hasEnded) || isRefusedClaim) await this.drained.emit(effect);
      return hasMore;
    });
  }

  /** Settles an effect whose item is gone. That is not a failure, since nobody could mend it and nothing is left undone. */
  dismiss(effect: Effect, why: string): Promise<void> {
    return this.db.transaction(async () => {
      const locked = await this.lock(effect);
      if (!locked) return;
      const { item, hasMore } = locked;
      await this.db.write`${settling(effect, 'superseded', why)}`;
      if (item.watched) await this.reads.ask(item.projectUid, [addressOf(item)]);
      if (!hasMore) await this.drained.emit(effect);
    });
  }

  /** A comment that has landed changes neither the item nor the run, so it needs no lock on them. */
  private async settleComment(effect: Effect): Promise<boolean> {
    const [{ hasMore } = { hasMore: true }] = await this.db.sql<{ hasMore: boolean }>`
      ${settling(effect, 'landed', null)} RETURNING ${hasMoreThan(effect)} AS has_more`;
    if (!hasMore) await this.drained.emit(effect);
    return hasMore;
  }

  /**
   * Locks the run, the item and the effect, in that order, since each subquery needs the row of the one before.
   * Returns undefined when another attempt has taken the effect over.
   */
  private async lock(effect: Effect): Promise<{ item: StoredItem; writer: Writer; hasMore: boolean } | undefined> {
    const [found] = await this.db.sql<StoredItem & { writer: Writer; hasMore: boolean }>`
      SELECT i.*, to_json(r) AS writer, ${hasMoreThan(effect)} AS has_more
      FROM (
          SELECT id, depth, route_id AS "routeId", item_id, ended_at IS NOT NULL AS "hasEnded",
            trigger->'byStranger' IS DISTINCT FROM 'true' AS trusted
          FROM runs WHERE id = ${effect.runId} FOR NO KEY UPDATE) r,
        LATERAL (SELECT * FROM items WHERE id = r.item_id FOR NO KEY UPDATE) i,
        LATERAL (SELECT FROM effects WHERE item_id = i.id AND ${isStillOurs(effect)} FOR NO KEY UPDATE) e`;
    if (!found) return undefined;
    const { writer, hasMore, ...item } = found;
    return { item, writer, hasMore };
  }

  private async reportFailure(effect: Effect, error: string): Promise<void> {
    const run = await this.runs.lock(effect.orgId, effect.runId);
    await this.runs.showEffectError(run.id, error);
    await this.failed.emit(effect);
    await this.lifecycle.record(run, 'effect.failed', PARALLAX, `could not write its ${effect.write.kind}: ${error}`);
  }

  private async updateItem(item: StoredItem, run: Writer, { write }: Effect, landed: Landed, failed: boolean) {
    const before = item.snapshot;
    const snapshot = landed.reduce((changed, change) => ({ ...changed, ...change(changed) }), before);
    const edits = editsBetween(before, snapshot);
    // Our writes are trusted as far as whatever started their run.
    const link = { id: run.id, depth: run.depth, trusted: run.trusted };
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
  run: Writer,
  failed: boolean,
): MarkerRecord | null {
  if (label && !failed) return { label, routeId: run.routeId ?? '', runId: run.id };
  const isInProgress = current?.label === MARKERS.inProgress;
  // We may have taken a done or failed marker off ourselves, and its absence must not read as a person's wish to run again.
  if (failed) return isInProgress ? current : null;
  return isInProgress ? null : current;
}
