import { Injectable, Logger } from '@nestjs/common';
import { HOLDS_AGENT, type Run, type UsageLimitDto } from '#domain/runs';
import { andWhen, Database, sql } from '#platform/database';
import { EventLog, PARALLAX } from '#platform/events';
import { timetable } from '#platform/queue';
import { clipToLine, isWorkflowAgent } from '#rules';
import type { Instigator } from '../requests.js';
import { isQuotaError, restSecondsAfter, restSecondsAtLimit, type Streak } from './rest-policy.js';

export interface Rest {
  profile: string;
  until: Date;
  cause: string;
  /** Its time is up, and the agent is trying one run. */
  isTrying: boolean;
}

/** For `failure_streaks s`. Once a rest is over, the agent takes one run at a time until one succeeds. */
const STOPS_STARTS = sql`s.rest_until IS NOT NULL AND (s.rest_until > now() OR s.is_for_limit
  OR EXISTS (SELECT FROM runs r WHERE r.org_id = s.org_id AND r.agent_profile = s.profile AND ${HOLDS_AGENT}))`;

/** This condition does not depend on the request, so Postgres works it out once for a whole line. */
export const isResting = (orgId: string, profile: string) =>
  sql`EXISTS (SELECT FROM failure_streaks s WHERE s.org_id = ${orgId} AND s.profile = ${profile} AND ${STOPS_STARTS})`;

export function describeRest({ profile, until, cause, isTrying }: Rest): string {
  return isTrying
    ? `${profile} takes one run at a time until one succeeds, after ${cause}`
    : `${profile} rests until ${until.toISOString()}, after ${cause}`;
}

export const REST_TIMES = timetable({
  waits: [{ table: sql`failure_streaks`, column: sql`rest_until`, keepSeconds: 0 }],
});

/** An agent that keeps failing, or has reached a usage limit, rests, rather than burn through its line. The sweep wakes the line afterwards. */
@Injectable()
export class Rests {
  private readonly logger = new Logger(Rests.name);

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
  ) {}

  /** A failure may begin a rest, and a success ends one. */
  async countResult(run: Run): Promise<void> {
    // A shell step that fails has given its answer, and a workflow's own run has no agent to rest.
    if (run.execution.inputs || isWorkflowAgent(run.agentProfile)) return;
    // An integration and a hand-over start no agent. A fix that fails its checks is counted with the run that it is for.
    if (run.trigger.isIntegration || run.trigger.isHandOver || (run.trigger.followUp && run.verdict === 'failed'))
      return;
    if (run.status === 'failed') await this.countFailure(run);
    const by = { actor: PARALLAX, cause: 'run', causeRunId: run.id, depth: run.depth };
    // A run that was under way when another met a usage limit is no sign that the limit has ended.
    if (run.status === 'completed') await this.end(run.orgId, run.agentProfile, by, sql`NOT is_for_limit`);
  }

  /** The rests that keep a run from starting now. */
  list(orgId: string): Promise<Rest[]> {
    return this.db.sql`
      SELECT profile, rest_until AS until, cause, rest_until <= now() AND NOT is_for_limit AS is_trying FROM failure_streaks s
      WHERE org_id = ${orgId} AND ${STOPS_STARTS}`;
  }

  /** Forgets the failures of one agent, or of all. Returns how many rests that ended. */
  async end(orgId: string, profile: string | undefined, by: Instigator, which = sql`true`): Promise<number> {
    const streaks = await this.db.sql<{ profile: string; restSeconds: number }>`
      DELETE FROM failure_streaks WHERE org_id = ${orgId} AND ${which} ${andWhen(profile, sql`profile = ${profile}`)}
      RETURNING profile, rest_seconds`;
    const rested = streaks.filter(({ restSeconds }) => restSeconds);
    for (const { profile } of rested) {
      const detail = `${profile} is back at work`;
      await this.log.note({ ...by, orgId, type: 'agent.rest_ended' }, detail);
      this.db.afterCommit(() => this.logger.log(detail));
    }
    return rested.length;
  }

  /** Rests the agent until the limit ends. If its runs meet two limits, the one that ends later counts. */
  async beginForLimit(run: Run, { nth, message, resetsAt }: UsageLimitDto): Promise<void> {
    const now = Date.now();
    const seconds = restSecondsAtLimit(nth, resetsAt ? (Date.parse(resetsAt) - now) / 1000 : undefined);
    const until = new Date(now + Math.round(seconds * 1000));
    const cause = `reaching a usage limit (${clipToLine(message, 200)})`;
    const begun = await this.db.sql`
      INSERT INTO failure_streaks AS s (org_id, profile, failures, rest_seconds, rest_until, cause, is_for_limit)
      VALUES (${run.orgId}, ${run.agentProfile}, 0, ${Math.ceil(seconds)}, ${until}, ${cause}, true)
      ON CONFLICT (org_id, profile) DO UPDATE SET rest_seconds = excluded.rest_seconds, rest_until = excluded.rest_until,
        cause = excluded.cause, is_for_limit = true
      WHERE NOT s.is_for_limit OR s.rest_until < excluded.rest_until RETURNING profile`;
    if (begun.length) await this.announce(run, until, cause);
  }

  /** Ends the rests for usage limits whose time is up. They need no trial run: if the limit still holds, the next run only waits again. */
  async endThoseForLimits(): Promise<void> {
    const isOver = sql`is_for_limit AND rest_until <= now()`;
    const orgs = await this.db.sql<{ orgId: string }>`SELECT DISTINCT org_id FROM failure_streaks WHERE ${isOver}`;
    for (const { orgId } of orgs)
      await this.db.transaction(() => this.end(orgId, undefined, { actor: PARALLAX, cause: 'turn' }, isOver));
  }

  private async countFailure(run: Run): Promise<void> {
    const { orgId, agentProfile: profile, error } = run;
    const [streak] = await this.db.sql<Streak>`
      INSERT INTO failure_streaks AS s (org_id, profile, failures) VALUES (${orgId}, ${profile}, 1)
      ON CONFLICT (org_id, profile) DO UPDATE SET failures = s.failures + 1 WHERE NOT s.is_for_limit
      RETURNING failures, rest_seconds, coalesce(rest_until > now(), false) AS is_resting`;
    if (!streak) return;
    // Once the agent has handed its work over, the error is a check's, and may quote any log.
    const isQuota = !run.handedOverAt && isQuotaError(error);
    const seconds = restSecondsAfter(streak, isQuota);
    if (!seconds) return;

    const what = isQuota ? 'a quota error' : `${streak.failures} failures in a row`;
    const cause = error ? `${what} (${clipToLine(error, 200)})` : what;
    const { until } = await this.db.one<Pick<Rest, 'until'>>`
      UPDATE failure_streaks SET rest_seconds = ${seconds}, rest_until = now() + make_interval(secs => ${seconds}), cause = ${cause}
      WHERE org_id = ${orgId} AND profile = ${profile} RETURNING rest_until AS until`;
    await this.announce(run, until, cause);
  }

  private async announce({ id: runId, orgId, agentProfile: profile, depth }: Run, until: Date, cause: string) {
    const detail = describeRest({ profile, until, cause, isTrying: false });
    await this.log.note(
      { orgId, type: 'agent.resting', actor: PARALLAX, cause: 'run', causeRunId: runId, depth },
      detail,
    );
    this.db.afterCommit(() => this.logger.warn(detail, { runId }));
  }
}
