import { Injectable } from '@nestjs/common';
import { isCanceling, RunControls, RunLifecycle, Runs, type Run, type UsageLimitDto } from '#domain/runs';
import { Database, sql } from '#platform/database';
import { describePause, Pauses, pausesOn } from '../pauses/pauses.js';
import { describeRest, Rests } from './rests.js';

/**
 * A run that meets its agent's usage limit waits in `queued`. It keeps its slot, claim and lane, so it is the first to
 * go on when the rest ends, and nothing that waits for its end hears of a failure.
 */
@Injectable()
export class LimitWaits {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
    private readonly controls: RunControls,
    private readonly rests: Rests,
    private readonly pauses: Pauses,
  ) {}

  async begin(run: Run, limit: UsageLimitDto): Promise<void> {
    await this.rests.beginForLimit(run, limit);
    await this.review(run);
  }

  async sweep(): Promise<void> {
    await this.rests.endThoseForLimits();
    const waiting = await this.db.sql<Pick<Run, 'id' | 'orgId'>>`
      SELECT id, org_id FROM runs WHERE limit_wait IS NOT NULL AND ended_at IS NULL ORDER BY created_at`;
    for (const { orgId, id } of waiting)
      await this.db.transaction(async () => this.review(await this.runs.lock(orgId, id)));
  }

  /** Tells the run to go on, or notes what it waits for. The caller holds its lock. */
  private async review(run: Run): Promise<void> {
    if (!run.limitWait || isCanceling(run)) return;
    const { isOffered } = await this.db.one<{ isOffered: boolean }>`SELECT EXISTS (${offerOf(run)}) AS is_offered`;
    const obstacle = await this.obstacleTo(run, isOffered);
    if (obstacle) await this.lifecycle.explainWait(run, `${obstacle}. The run goes on by itself afterwards.`);
    else await this.controls.endLimitWait(run);
  }

  private async obstacleTo(run: Run, isOffered: boolean): Promise<string | undefined> {
    const { orgId, agentProfile, routeId, trigger } = run;
    const rest = (await this.rests.list(orgId)).find(({ profile, isTrying }) => profile === agentProfile && !isTrying);
    if (rest) return describeRest(rest);
    const [pause] = pausesOn(await this.pauses.list(orgId), agentProfile, routeId ?? trigger.onBehalfOfRoute ?? null);
    if (pause) return describePause(pause);
    return isOffered ? undefined : `${agentProfile} is disabled or missing on the run's runner`;
  }
}

const offerOf = ({ orgId, runnerId, agentProfile }: Run) =>
  sql`SELECT FROM agent_offers WHERE org_id = ${orgId} AND runner_id = ${runnerId} AND profile = ${agentProfile} AND enabled`;
