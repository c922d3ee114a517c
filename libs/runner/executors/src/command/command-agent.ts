import { z } from 'zod';
import { laneNameSchema } from '#rules';
import { isolationSchema } from '#runner/processes';
import { agentFields } from '../agent-fields.js';

export const word = z
  .union([z.string(), z.number().transform(String), z.boolean().transform(String)], 'must be text')
  .refine((text) => !text.includes('\0'), 'must not contain a NUL');

export const envSchema = z.record(z.string().regex(/^[^=\0]+$/), word);

export const commandAgentSchema = z.strictObject({
  ...agentFields,
  executor: z.literal('command'),
  command: z
    .array(word, 'must list the program and its arguments, such as [node, agent.js]; no shell is involved')
    .refine(([program]) => Boolean(program), 'must begin with the program to run'),
  cwd: z.string().min(1).optional(),
  /** Names from the config's `repositories`. With any, each run gets a lane of its own instead of `cwd`. */
  repositories: z.array(laneNameSchema).optional(),
  env: envSchema.optional(),
  isolation: isolationSchema,
  concurrency: z.int('must be a whole number from 1 to 64').min(1).max(64).optional(),
});

export type CommandAgent = z.output<typeof commandAgentSchema>;
