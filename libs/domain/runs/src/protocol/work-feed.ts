import { Injectable } from '@nestjs/common';
import { SOURCES } from '#descriptions';
import { Runners, runnerTopic } from '#domain/fleet';
import { withSites, type Hosted } from '#domain/projects';
import { keyStillWorks, RunKeys, type Caller } from '#platform/access';
import { Database, Signals } from '#platform/database';
import type { Run } from '../run.entity.js';
import type { PollDto, WorkDto } from './protocol.dto.js';

const DEFAULT_WAIT_SECONDS = 25;

/** A long wait is cut short to end on a tick, since answering many idle runners together costs far less than waking for each. */
const TICK_MS = 1000;
const SHORTEST_CUT_WAIT_MS = 10_000;

export const endingOnTick = (waitMs: number, now = performance.now()) =>
  waitMs < SHORTEST_CUT_WAIT_MS ? waitMs : waitMs - ((now + waitMs) % TICK_MS);

const OPEN_TO_STRANGERS = SOURCES.filter(({ trust }) => trust.who === 'roles').map(({ provider }) => provider);

/** Answers runners' long polls. A waiting poll holds no database connection and makes no query. */
@Injectable()
export class WorkFeed {
  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
    private readonly runners: Runners,
    private readonly runKeys: RunKeys,
  ) {}

  async next(caller: Caller, poll: PollDto, hangUp: AbortSignal): Promise<WorkDto> {
    const { orgId } = caller;
    const seconds = Math.min(poll.waitSeconds ?? DEFAULT_WAIT_SECONDS, this.runners.times.longestPollSeconds);
    const waitMs = endingOnTick(seconds * 1000);
    const found = await this.signals.waitFor(runnerTopic(orgId, poll.runnerId), waitMs, [hangUp], async () => {
      const work = await this.collect(caller, poll);
      return work.assignments.length || work.controls.length ? work : undefined;
    });
    return found ?? { assignments: [], controls: [] };
  }

  /** A poll whose key was revoked while it waited is given nothing. */
  private async collect({ orgId, keyId }: Caller, { runnerId, holding }: PollDto): Promise<WorkDto> {
    const seen = new Map(holding.map(({ runId, controlsSeen }) => [runId, controlsSeen]));
    const held = [...seen.keys()];
    // The row lock makes exactly one runner the claimant. A claim is never taken back, since the run may have started.
    // A claimed run that the runner does not hold was lost on its way there, and is sent again.
    const runs = await this.db.sql<
      Pick<Run, 'id' | 'eventId' | 'projectId' | 'agentProfile' | 'controls'> &
        Partial<Pick<Run, 'execution'>> & { isUntrusted: boolean | null; namesakes: Hosted[] | null }
    >`
      WITH claimed AS (
        UPDATE runs SET runner_id = ${runnerId}, claimed_at = coalesce(claimed_at, now())
        WHERE org_id = ${orgId} AND ended_at IS NULL AND coalesce(runner_id, ${runnerId}) = ${runnerId} AND ${keyStillWorks(keyId)} AND CASE
          WHEN claimed_at IS NOT NULL THEN status = 'queued' AND id <> ALL(${held})
          ELSE NOT withheld AND agent_profile IN (SELECT profile FROM agent_offers WHERE org_id = ${orgId} AND runner_id = ${runnerId} AND enabled) END
        RETURNING *)
      SELECT id, event_id, agent_profile, controls, execution - 'terms' - 'pullRequest' - 'pullHead' AS execution,
        trigger->'byStranger' = 'true' OR EXISTS (
          SELECT FROM items WHERE items.id = claimed.item_id AND items.snapshot->>'provider' = ANY(${OPEN_TO_STRANGERS})
            AND items.authorship->'author'->'trusted' = 'false'
        ) AS is_untrusted, project_id, (
          SELECT jsonb_agg(jsonb_build_object('id', p.id, 'provider', p.provider, 'apiUrl', p.api_url, 'source', p.source))
          FROM projects p WHERE p.org_id = ${orgId} AND p.removed_at IS NULL
            AND lower(p.source->>'name') = lower(claimed.execution->'lane'->>'source')
        ) AS namesakes
      FROM claimed WHERE status = 'queued' AND id <> ALL(${held})
      UNION ALL
      SELECT id, event_id, agent_profile, controls, NULL, NULL, NULL, NULL FROM runs
      WHERE id = ANY(${held}) AND org_id = ${orgId} AND runner_id = ${runnerId} AND ${keyStillWorks(keyId)}`;
    return {
      assignments: runs.flatMap(
        ({ id: runId, eventId, projectId, agentProfile, execution, isUntrusted, namesakes }) => {
          if (!execution) return [];
          const run = { runId, eventId: eventId ?? undefined, agentProfile, runKey: this.runKeys.of(runId) };
          const lane = execution.lane && withSites(execution.lane, projectId, namesakes ?? []);
          return { ...run, ...execution, lane, isUntrusted: isUntrusted || undefined };
        },
      ),
      controls: runs.flatMap(({ id, controls }) => controls.slice(seen.get(id) ?? 0)),
    };
  }
}
