/** Polls have a queue of their own, so that a slow repository never delays a webhook's read. */
export const QUEUE_NAMES = [
  'poll',
  'schedule',
  'collect',
  'route',
  'agent-lock',
  'verify',
  'follow',
  'outcome',
  'notify',
  'workflow',
] as const;
export type QueueName = (typeof QUEUE_NAMES)[number];

/** A job is only a wake-up: it names what to look at, and the database says what to do. */
export interface WakeUp {
  key: string;
}
