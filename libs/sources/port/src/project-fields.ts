import { z } from 'zod';
import { idSchema } from '#rules';

/** A number, or its digits: whatever a config file takes from the environment is text. */
export function numberOrDigits(schema: z.ZodNumber) {
  return z.preprocess((value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value), schema);
}

/** What every provider's projects have. A credential left out keeps the stored one; null removes it. */
export const projectFields = {
  id: idSchema.describe('The name that routes know it by.'),
  apiUrl: z
    .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
    .max(2000)
    .refine((url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url), 'must hold no user name, password, query or fragment')
    .overwrite((url) => url.replace(/\/+$/, ''))
    .optional()
    .describe("The tracker's API, when it is self-hosted or not the usual one."),
  pollSeconds: numberOrDigits(z.number().min(1).max(86_400)).default(30).describe('The time between polls.'),
  token: z
    .string()
    .trim()
    .max(4000)
    .regex(/^[!-~]+$/, 'must be a token, with no spaces or special characters')
    .nullish()
    .describe('Stored encrypted and never returned. Left out, the stored one stays; null removes it.'),
  webhookSecret: z.string().min(1).max(1000).nullish().describe('Signs its webhooks. Stored like the token.'),
};
