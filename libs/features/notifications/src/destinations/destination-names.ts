import { sql } from '#platform/database';
import { GENERATED_WEBHOOK_ID, nameOfWebhook } from '#wording';
import type { Destination } from './destination.entity.js';

export const nameOfDestination = (destination: Pick<Destination, 'kind' | 'id' | 'description' | 'address'>) =>
  destination.kind === 'slack' ? 'Slack' : nameOfWebhook(destination);

/** The same name for a row of `destinations`, as an alert says it: `Slack`, or such as `webhook CI pipeline`. */
export const DESTINATION_LABEL = sql`CASE kind WHEN 'slack' THEN 'Slack' ELSE 'webhook ' || coalesce(
  nullif(description, ''), CASE WHEN id ~ ${GENERATED_WEBHOOK_ID} THEN split_part(address, '/', 3) ELSE id END) END`;
