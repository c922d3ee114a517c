import { Injectable } from '@nestjs/common';
import { itemEvents, Items, type StoredItem } from '#domain/projects';
import { isCanceling, RunControls, RunLifecycle, Runs, type Run } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import { Effects, isClaim, type Effect, type Write } from '#pipeline/outcomes';
import { Claims } from '#pipeline/routing';
import { Database } from '#platform/database';
import { EventLog } from '#platform/events';
import { Queues } from '#platform/queue';
import { BEADS } from '#rules';
import { storeOfBead } from '#sources/beads';
import type { Custody } from '#sources/port';
import { blockFor, claimFor, undoingClaim, writesAtRelease } from './custody-plan.js';

const WITHHELD = 'Waiting for the bead to be claimed.';

const isOnBead = ({ itemKey, trigger }: Run) => !!trigger.writable && !!storeOfBead(itemKey ?? '');

/** Plans what a run does to its bead. The run reaches no runner until its claim has landed. */
@Injectable()
export class BeadClaims {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly requests: Requests,
    private readonly items: Items,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
    private readonly controls: RunControls,
    private readonly effects: Effects,
    private readonly routeClaims: Claims,
  ) {}

  async isClaimant(run: Run): Promise<boolean> {
    return (await this.stepsOf(run)).has('claim');
  }

  stop(run: Run, why: string): Promise<void> {
    return this.controls.stop(run, BEADS, why);
  }

  /** Puts the claim before the writes. A run for a comment or a schedule does not do the bead's work, and leaves it free. */
  async withClaim(run: Run, writes: Write[]): Promise<Write[]> {
    const { parentRunId, type } = run.trigger;
    const claims = !parentRunId && isOnBead(run) && type === 'ticket';
    // A workflow's step waits for the claim of the run that stands for the workflow.
    if (claims || parentRunId) await this.lifecycle.withhold(run, WITHHELD);
    return claims ? [claimFor(run), ...writes] : writes;
  }

  /** Adds the write that closes the bead or gives it up, if the run claimed it. */
  async withRelease(run: Run, writes: Write[]): Promise<Write[]> {
    if (!isOnBead(run) || run.trigger.parentRunId) return writes;
    const steps = await this.stepsOf(run);
    if (!steps.has('claim')) return writes;
    if (steps.get('claim') === 'superseded') return [];
    const wasStuck = steps.has('block');
    // The work is not done, so the route may fire again once somebody has closed the linked bead.
    if (wasStuck && run.status !== 'canceled') await this.rearm(run);
    return writesAtRelease(run, wasStuck, writes);
  }

  /** Files a blocking bead once for each run, however often the run and its steps say that they are stuck. */
  async fileStuck(stuck: Run, reason: string): Promise<void> {
    let run = stuck;
    while (run.trigger.parentRunId) run = await this.runs.lock(run.orgId, run.trigger.parentRunId);
    const steps = isOnBead(run) && !run.endedAt ? await this.stepsOf(run) : undefined;
    if (steps?.has('claim') && !steps.has('block'))
      await this.effects.plan(run, [blockFor({ ...stuck, title: run.title, trigger: run.trigger }, reason)]);
  }

  /** Continues after a write that claims, releases, closes or blocks the bead has landed. */
  async handleLanded(run: Run, { write, itemId }: Effect): Promise<void> {
    if (!isClaim(write)) return this.afterRelease(run, await this.items.get(itemId));
    await this.lifecycle.stopWithholding(run);
  }

  private async afterRelease(run: Run, item: StoredItem): Promise<void> {
    // A bead was filed, or those that waited for this one may be ready.
    this.queues.wake('poll', item.projectUid);
    const { id, routeId, depth, status } = run;
    const isHelped = item.snapshot.state === 'open' && status !== 'canceled' && (await this.stepsOf(run)).has('block');
    if (!routeId || !run.endedAt || !isHelped) return;
    // The blocking bead was closed before this bead was released, so no later change would fire the route again.
    const change = { type: 'ticket' as const, changes: null, only: [routeId] };
    await this.log.append(itemEvents(item, change, { actor: BEADS, cause: 'effect', causeRunId: id, depth }));
    this.queues.wake('route', item.projectUid);
  }

  /** Stops a run whose claim was refused. No work was done, so the route may fire again once the bead is free. */
  async handleRefusal(run: Run, refusal: string, isOutage: boolean): Promise<void> {
    await this.rearm(run);
    if (isOutage) await this.waitForStore(run, refusal);
    if (run.endedAt) return;
    // A workflow's own run has begun, and ends with its steps.
    if (run.startedAt) return this.stop(run, `its claim was refused. ${refusal}`);
    await this.lifecycle.end(run, { status: 'canceled', error: `The agent was not started. ${refusal}` }, BEADS);
  }

  /** The claim may have landed unseen, so it is undone. Until then the bead is in flight, and its new request waits. */
  private async waitForStore(run: Run, refusal: string): Promise<void> {
    await this.effects.plan(run, [undoingClaim(run, refusal)]);
    if (run.endedAt || isCanceling(run)) return;
    const request = await this.requests.get(run.orgId, run.requestId);
    // The retry lengthens the chain, so a store that fails only at claims leads to a held request and not a loop.
    const again = { retryOf: run.id, depth: run.depth + 1, waived: [] };
    await this.requests.add({ ...request, ...again, target: { profile: run.agentProfile } });
  }

  private async rearm({ itemId, routeId }: Run): Promise<void> {
    if (itemId && routeId) await this.routeClaims.release(itemId, routeId);
  }

  private async stepsOf({ id }: Run): Promise<Map<Custody['type'], Effect['status']>> {
    const steps = await this.db.sql<{ type: Custody['type']; status: Effect['status'] }>`
      SELECT write->'custody'->>'type' AS type, status FROM effects WHERE run_id = ${id} AND write->>'kind' = 'custody'`;
    return new Map(steps.map(({ type, status }) => [type, status]));
  }
}
