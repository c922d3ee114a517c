import { retention, sql } from '#platform/database';

export const ROUTING_RETENTION = retention({
  keeps: ({ orgId }) => [
    // A claim counts only while its run exists, and taking a marker off makes that run's request again.
    sql`SELECT run_id FROM claims c JOIN items i ON i.id = c.item_id WHERE i.org_id = ${orgId}`,
    // A route with a session for each item continues each agent's last one.
    sql`SELECT DISTINCT ON (item_id, agent_profile) id FROM runs WHERE session_id IS NOT NULL
        AND item_id IN (SELECT item_id FROM runs WHERE org_id = ${orgId} AND route->'execution'->>'session' = 'item')
      ORDER BY item_id, agent_profile, created_at DESC`,
  ],
  references: ({ orgId }) => [
    sql`SELECT id, work->>'link' FROM requests WHERE org_id = ${orgId} AND work->>'kind' = 'route'`,
    // A run that its route has since gone past must not become one that can be retried.
    sql`SELECT id, latest FROM (
      SELECT id, status, first_value(id) OVER (PARTITION BY item_id, route_id ORDER BY created_at DESC) AS latest
      FROM runs WHERE org_id = ${orgId} AND item_id IS NOT NULL AND route_id IS NOT NULL) routed WHERE status <> 'completed'`,
  ],
});
