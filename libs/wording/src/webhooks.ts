/** The form of the id that a webhook is given when nobody names it. It is valid in JavaScript and in Postgres. */
export const GENERATED_WEBHOOK_ID = '^whk_[0-9a-f]{20}$';

/** What people call a webhook. The last resort is only its host, since a path may hold a token and the name goes into alerts. */
export function nameOfWebhook(webhook: { id: string; description: string | null; address: string }): string {
  const { id, description, address } = webhook;
  return description || (new RegExp(GENERATED_WEBHOOK_ID).test(id) ? (address.split('/')[2] ?? id) : id);
}
