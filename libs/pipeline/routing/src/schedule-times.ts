import { sql } from '#platform/database';
import { timetable } from '#platform/queue';

/** Each route `r`, once for each project `w` that it watches. */
export const ROUTES_BY_PROJECT = sql`routes r JOIN route_projects w ON w.org_id = r.org_id AND w.route_id = r.id`;

/** The next tick of a scheduled row of `ROUTES_BY_PROJECT` or `workflows`. One that has never fired is due now. */
export const DUE_AT = sql`coalesce(fired_at + (definition->'trigger'->>'everyMinutes')::float8 * interval '1 minute', now())`;

/** The schedules to move when the clock is set back: all but those that fired on the new clock, before its change was noticed. */
export const FIRED_EARLIER = sql`fired_at NOT BETWEEN now() - interval '10 seconds' AND now()`;

/** A condition on `routes`. */
export const IS_SCHEDULE = sql`definition->'trigger'->>'type' = 'schedule' AND definition->'enabled' = 'true'`;

export const SCHEDULE_TIMES = timetable({
  waits: [{ table: sql`route_projects`, column: sql`fired_at`, where: FIRED_EARLIER }],
  due: () => sql`
    SELECT r.org_id, 'route:' || id, 'The schedule of the route ' || (definition->>'name'), min(${DUE_AT}), NULL
    FROM ${ROUTES_BY_PROJECT} WHERE ${IS_SCHEDULE} GROUP BY r.org_id, r.id`,
});
