import { z } from 'zod';

/** Agents' builds differ in what they send, so a field that is absent, null or of another type reads as undefined. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
export const text = maybe(z.string());
export const count = maybe(z.int().nonnegative());
export const amount = maybe(z.number().nonnegative());
export const flag = maybe(z.boolean());

export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}
