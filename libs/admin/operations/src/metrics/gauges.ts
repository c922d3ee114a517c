import { Injectable } from '@nestjs/common';
import { Gauge, Registry } from 'prom-client';
import { IS_STALE } from '#domain/fleet';
import { IS_OPEN, SHOWN_STATUS } from '#pipeline/agent-lock';
import { Database, sql, type Sql } from '#platform/database';
import { QUEUE_NAMES, Queues } from '#platform/queue';

/** People choose the names of agents and projects, so a gauge that is labelled by one shows only the worst so many. */
const MOST_SERIES = 100;

const JOB_STATES = ['waiting', 'active', 'delayed', 'failed'] as const;

/** A row is one series: its `value`, and its labels in the other columns. */
type Reading = { value: number } & Record<string, string | number>;

/** A count for each of `values`, so that an empty state reads 0 and does not vanish. */
const countedBy = (label: Sql, values: string[], rows: Sql) => sql`
  SELECT ${label}, count(counted.${label}) AS value FROM unnest(${values}::text[]) AS ${label}
  LEFT JOIN (${rows}) counted USING (${label}) GROUP BY 1 ORDER BY 1`;

const quota = (value: Sql) => sql`
  SELECT org_id AS org, id AS project, provider, ${value} AS value FROM projects
  WHERE removed_at IS NULL AND quota->>'remaining' IS NOT NULL AND quota->>'limit' IS NOT NULL
  ORDER BY (quota->>'remaining')::float8 / greatest((quota->>'limit')::float8, 1), uid LIMIT ${MOST_SERIES}`;

const GAUGES: [name: string, help: string, query: Sql][] = [
  [
    'requests',
    "Requests in the agents' lines.",
    countedBy(
      sql`status`,
      ['waiting', 'held', 'parked'],
      sql`SELECT ${SHOWN_STATUS} AS status FROM requests WHERE ${IS_OPEN}`,
    ),
  ],
  [
    'agent_requests_waiting',
    `Requests waiting for each agent, for the ${MOST_SERIES} longest lines.`,
    sql`SELECT org_id AS org, coalesce(agent_profile, '') AS agent, count(*) AS value FROM requests
      WHERE status = 'waiting' AND parked_at IS NULL GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT ${MOST_SERIES}`,
  ],
  [
    'oldest_waiting_request_seconds',
    'The age of the request that has waited longest.',
    sql`SELECT coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 AS value FROM requests WHERE status = 'waiting' AND parked_at IS NULL`,
  ],
  [
    'events_undecided',
    'Events that wait for routing.',
    sql`SELECT count(*) AS value FROM events WHERE decision IS NULL`,
  ],
  [
    'runs_active',
    'Runs that have not ended.',
    countedBy(
      sql`status`,
      ['queued', 'running', 'awaiting_approval'],
      sql`SELECT status FROM runs WHERE ended_at IS NULL`,
    ),
  ],
  [
    'effects',
    'Writes to trackers that have not landed. Those that are retrying have failed at least once.',
    countedBy(
      sql`state`,
      ['pending', 'retrying', 'failed'],
      sql`SELECT CASE WHEN failures > 0 THEN 'retrying' ELSE 'pending' END AS state FROM effects WHERE status = 'pending'
        UNION ALL SELECT 'failed' FROM effects WHERE status = 'failed'`,
    ),
  ],
  [
    'runners',
    'Runners, by whether they are in contact.',
    countedBy(
      sql`state`,
      ['live', 'stale'],
      sql`SELECT CASE WHEN ${IS_STALE} THEN 'stale' ELSE 'live' END AS state FROM runners r`,
    ),
  ],
  [
    'projects_failing',
    'Projects whose latest poll failed.',
    sql`SELECT count(*) AS value FROM projects WHERE removed_at IS NULL AND last_error IS NOT NULL`,
  ],
  [
    'tracker_quota_remaining',
    `Requests left to a project's credential as of its last poll, for the ${MOST_SERIES} nearest their limit.`,
    quota(sql`(quota->>'remaining')::float8`),
  ],
  ['tracker_quota_limit', 'Requests in a full window, for the same projects.', quota(sql`(quota->>'limit')::float8`)],
  [
    'credentials_parked',
    "Credentials that wait for a tracker's rate limit to end.",
    sql`SELECT count(*) AS value FROM credential_limits WHERE parked_until > now()`,
  ],
  [
    'keys_expiring',
    'Keys that work now and will have expired in seven days.',
    sql`SELECT count(*) AS value FROM api_keys
      WHERE revoked_at IS NULL AND expires_at BETWEEN now() AND now() + interval '7 days'`,
  ],
];

/** Gauges are read from the database and the queues at each scrape, so every replica reports the same values. */
@Injectable()
export class Gauges {
  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
  ) {}

  async read(): Promise<Registry> {
    const registry = new Registry();
    const add = (name: string, help: string, readings: Reading[]) => {
      const labelNames = Object.keys(readings[0] ?? {}).filter((column) => column !== 'value');
      const gauge = new Gauge({ name: `parallax_${name}`, help, labelNames, registers: [registry] });
      if (!readings.length) gauge.remove({});
      for (const { value, ...labels } of readings) gauge.set(labels, value);
    };
    for (const [name, help, query] of GAUGES) add(name, help, await this.db.sql<Reading>`${query}`);
    // With Redis away, asking it would hang the scrape that should show the outage.
    const { isUp } = this.queues;
    add('queue_up', 'Whether this replica reaches its queues.', [{ value: Number(isUp) }]);
    add('queue_jobs', "BullMQ's jobs, each a wake-up for a step of the pipeline.", isUp ? await this.jobs() : []);
    return registry;
  }

  private async jobs(): Promise<Reading[]> {
    const readings: Reading[] = [];
    for (const queue of QUEUE_NAMES) {
      const counts = await this.queues.get(queue).getJobCounts(...JOB_STATES);
      readings.push(...JOB_STATES.map((state) => ({ queue, state, value: counts[state] ?? 0 })));
    }
    return readings;
  }
}
