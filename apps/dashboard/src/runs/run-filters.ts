import type { ListRunsData, RunDto } from '#sdk';
import { RUN_STATUS } from '../ui/status.js';

export const RUN_FILTERS = ['status', 'agent', 'route', 'project', 'period', 'ref'] as const;

export const ACTIVE: RunDto['status'][] = ['queued', 'running', 'awaiting_approval'];

export const STATUS_OPTIONS = [
  { value: 'active', label: 'Active' },
  ...Object.entries(RUN_STATUS).map(([value, { label }]) => ({ value, label })),
];

export const PERIODS = [
  { value: '1h', label: 'Last hour', hours: 1 },
  { value: '24h', label: 'Last 24 hours', hours: 24 },
  { value: '7d', label: 'Last 7 days', hours: 7 * 24 },
  { value: '30d', label: 'Last 30 days', hours: 30 * 24 },
] as const;

type Filters = Partial<Record<(typeof RUN_FILTERS)[number], string>>;

/** A period may also be an ISO time. An invalid value from the URL is passed on, so that the server reports it. */
export function queryOf({ status, agent, route, project, period, ref }: Filters): ListRunsData['query'] {
  const hours = PERIODS.find(({ value }) => value === period)?.hours;
  return {
    ...(status === 'active' ? { statuses: ACTIVE } : { status: status as RunDto['status'] | undefined }),
    agentProfile: agent,
    routeId: route,
    projectId: project,
    ref,
    since: hours ? new Date(Date.now() - hours * 3_600_000).toISOString() : period,
  };
}
