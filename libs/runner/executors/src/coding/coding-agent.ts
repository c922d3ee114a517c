import { z } from 'zod';
import { commandAgentSchema, word } from '../command/command-agent.js';

const { executor, ...commandFields } = commandAgentSchema.shape;

export const codingAgentFields = {
  ...commandFields,
  /** The model for a run that names none. */
  model: z.string().trim().min(1).max(200).optional(),
};

/** The fields of a CLI that Parallax knows by name, and whose command line it builds. */
export const cliAgentFields = {
  ...codingAgentFields,
  command: commandFields.command.optional(),
  args: z.array(word, 'must list further arguments, such as [--effort, high]').optional(),
};

export type CliAgent = z.output<z.ZodObject<typeof cliAgentFields>> & { executor: string };
