import { sql } from '#platform/database';

/** The next tick of a scheduled row of `routes` or `workflows`. One that has never fired is due now. */
export const DUE_AT = sql`coalesce(fired_at + (definition->'trigger'->>'everyMinutes')::float8 * interval '1 minute', now())`;

/** The schedules to move when the clock is set back: all but those that fired on the new clock, before its change was noticed. */
export const FIRED_EARLIER = sql`fired_at NOT BETWEEN now() - interval '10 seconds' AND now()`;
