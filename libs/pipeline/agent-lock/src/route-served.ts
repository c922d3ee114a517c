import { sql } from '#platform/database';

/** For `requests q`: the route that made the request, or that it works for. */
export const ROUTE_SERVED = sql`coalesce(q.route_id, q.work->>'onBehalfOfRoute')`;
