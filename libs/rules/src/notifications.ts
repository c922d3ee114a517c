import { z } from 'zod';
import { ALERT_TYPES, EVENT_TYPES } from './event-types.js';
import { suggest } from './problems.js';
import { idSchema } from './route/route-schema.js';

/** The events that Slack can subscribe to. Subscribing to an alert includes its recovery. */
export const SLACK_EVENTS = [
  'run.started',
  'run.completed',
  'run.failed',
  'run.canceled',
  'run.needs_approval',
  'run.asked',
  'run.stuck',
  'request.held',
  'gate.opened',
  'workflow.failed',
  ...ALERT_TYPES,
] as const;

/** A pattern is a type, a family such as `run.*`, or `*`. */
export function fitsPattern(type: string, pattern: string): boolean {
  return pattern.endsWith('*') ? type.startsWith(pattern.slice(0, -1)) : type === pattern;
}

const eventPattern = z
  .string()
  .trim()
  .toLowerCase()
  .refine((pattern) => EVENT_TYPES.some((type) => fitsPattern(type, pattern)), {
    error: ({ input }) => `matches no type of event.${suggest(String(input), EVENT_TYPES)}`,
  });

const address = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
  .max(2000)
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'must hold no user name or password');

const enabled = z.boolean().default(true).describe('While it is off, it is told nothing.');

function isTimeZone(timeZone: string): boolean {
  try {
    return !!new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    return false;
  }
}

const TIME_OF_DAY = { error: 'must be a time of day on the 24-hour clock, such as 07:30' };
const TIME_ZONE = { error: 'must be the name of a time zone, such as Europe/Berlin or UTC' };

const reportTimeSchema = z.strictObject({
  at: z
    .string(TIME_OF_DAY)
    .trim()
    .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, TIME_OF_DAY)
    .describe('The local time, such as `07:30`.'),
  timeZone: z.string(TIME_ZONE).trim().max(100).refine(isTimeZone, TIME_ZONE).describe('Such as `Europe/Berlin`.'),
});

export const slackSchema = z.strictObject({
  webhookUrl: address
    .optional()
    .describe('An incoming webhook of Slack. Stored encrypted and never returned. Left out, the stored one stays.'),
  events: z.array(z.enum(SLACK_EVENTS)).max(100).optional().describe('What to tell it of. Left out, everything.'),
  report: reportTimeSchema.optional().describe('When to post the daily report. Left out, none is posted.'),
  enabled,
});

export const webhookSchema = z.strictObject({
  id: idSchema.optional().describe('Its name. Left out, one is made.'),
  url: address.optional().describe('Where to send. Stored encrypted. Left out, the stored one stays.'),
  secret: z
    .string()
    .trim()
    .regex(/^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/, {
      error: 'must be whsec_ and the base64 of 24 to 64 bytes',
    })
    .optional()
    .describe('Signs each delivery. Left out, the stored one stays, or one is made and shown once.'),
  events: z
    .array(eventPattern)
    .min(1)
    .max(200)
    .default(['*'])
    .describe('Types of event, families such as `run.*`, or `*`.'),
  description: z.string().max(500).optional().describe('What it is for.'),
  enabled,
});

/** A config file is applied at each start and cannot be shown a generated secret, so it must give these fields. */
export const fileSlackSchema = slackSchema.required({ webhookUrl: true });
export const fileWebhookSchema = webhookSchema.required({ id: true, url: true, secret: true });

export type ReportTime = z.output<typeof reportTimeSchema>;
export type SlackSpec = z.output<typeof slackSchema>;
export type WebhookSpec = z.output<typeof webhookSchema>;
export type FileWebhookSpec = z.output<typeof fileWebhookSchema>;
