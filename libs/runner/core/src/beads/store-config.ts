import { z } from 'zod';
import { storeNameSchema } from '#rules';
import { envSchema } from '#runner/executors';

export const DEFAULT_BD_SECONDS = 20;

const storeSchema = z.strictObject({
  name: storeNameSchema.describe("What a project's `filters.store` calls it."),
  path: z.string().min(1).describe('The folder that holds `.beads`, from the folder of the config file.'),
  command: z.string().min(1).default('bd').describe('The `bd` to run.'),
  env: envSchema.optional().describe('Variables for it.'),
  timeoutSeconds: z.number().min(1).max(50).default(DEFAULT_BD_SECONDS).describe('How long one call of it may take.'),
});

export const beadsStoresSchema = z
  .array(storeSchema)
  .max(100)
  .refine((stores) => new Set(stores.map(({ name }) => name)).size === stores.length, 'names a store twice');

export type BeadsStoreConfig = z.output<typeof storeSchema>;
