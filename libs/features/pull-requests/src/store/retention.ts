import { retention, sql } from '#platform/database';

export const PULL_REQUEST_RETENTION = retention({
  inUse: ({ orgId }) => [sql`SELECT unnest(run_ids) FROM pull_requests WHERE org_id = ${orgId} AND settled_at IS NULL`],
  // A pull request shows the route, the agent and the cost of its runs.
  keeps: ({ orgId, runsBefore }) => [
    sql`SELECT unnest(run_ids) FROM pull_requests WHERE org_id = ${orgId} AND updated_at >= ${runsBefore}`,
  ],
  prunable: {
    pull_request: {
      table: sql`pull_requests`,
      mayGo: ({ runsBefore }) => sql`t.settled_at IS NOT NULL AND t.updated_at < ${runsBefore}`,
    },
  },
});
