import { z } from 'zod';
import { projectFields, type TrackerAdapter } from '#sources/port';

/** This source has no items. It is a URL and a secret for any system that can sign a webhook. */
export const webhookProjectSchema = z.strictObject({
  id: projectFields.id,
  provider: z.literal('webhook'),
  filters: z.strictObject({}).default({}),
  webhookSecret: projectFields.webhookSecret,
});

export const webhookAdapter: TrackerAdapter<z.output<typeof webhookProjectSchema>> = {
  sourceOf: ({ id }) => id,
};
