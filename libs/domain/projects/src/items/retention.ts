import { retention, sql, type Sql } from '#platform/database';

/** The run that set an item's marker, and the runs that wrote the item or changed a fact of it. */
const runsNamedBy = (marker: Sql, authorship: Sql) => sql`
  unnest(ARRAY[${marker}->>'runId', ${authorship}->'author'->'run'->>'id']
    || ARRAY(SELECT value->'run'->>'id' FROM jsonb_each(${authorship}->'facts')))`;

export const ITEM_RETENTION = retention({
  keeps: ({ orgId }) => [
    sql`SELECT ${runsNamedBy(sql`marker`, sql`authorship`)} FROM items WHERE org_id = ${orgId}`,
    // An event that is yet to be routed has its own copy of both, and may be a run's own change.
    sql`SELECT ${runsNamedBy(sql`data->'marker'`, sql`data->'authorship'`)} FROM events WHERE org_id = ${orgId} AND decision IS NULL`,
    sql`SELECT data->'own'->>'runId' FROM events WHERE org_id = ${orgId} AND decision IS NULL`,
  ],
});
