import { z } from 'zod';
import { agentFields } from '../agent-fields.js';
import { secretsOfChild } from '../child-environment.js';
import { commandAgentSchema } from '../command/command-agent.js';
import { command } from '../command/command-executor.js';
import type { ExecutorType, RunRequest } from '../executor.js';

const { cwd, env, isolation, concurrency } = commandAgentSchema.shape;

const shellAgentSchema = z.strictObject({
  ...agentFields,
  executor: z.literal('shell'),
  commands: z.union(
    [z.literal('any'), z.array(z.string().trim().min(1)).min(1)],
    'must list the commands that workflows may run here, exactly as their steps give them, or be "any"',
  ),
  cwd,
  env,
  isolation,
  concurrency,
});

type ShellAgent = z.output<typeof shellAgentSchema>;

/** The command comes on stdin, as a prompt does, so none of it runs before the process is in the journal. */
const SHELL = ['/bin/sh', '-c', 'eval "$(cat)" 2>&1'];

function refusalOf({ profile, commands }: ShellAgent, { prompt, inputs }: RunRequest): string | undefined {
  if (!inputs) return `"${profile}" runs the shell steps of workflows, and takes no prompts.`;
  if (commands === 'any' || commands.includes(prompt.trim())) return undefined;
  return `The runner has not opted into this command. Add it to the commands of "${profile}" in the runner's config.`;
}

/** The prefix is added here, so the server can never set a variable, such as PATH, that changes what a command is. */
const variablesOf = ({ inputs = {} }: RunRequest) =>
  Object.fromEntries(Object.entries(inputs).map(([name, value]) => [`INPUT_${name}`, value]));

/** A runner's opt-in to the shell steps of workflows. */
export const shell: ExecutorType<typeof shellAgentSchema> = {
  schema: shellAgentSchema,
  enforces: [],
  create: (agent) => ({
    concurrency: agent.concurrency ?? 1,
    resource: `shell:${agent.profile}`,
    secrets: secretsOfChild(agent.env),
    refusalOf: (request) => refusalOf(agent, request),
    execute(run) {
      const env = { ...variablesOf(run.request), ...agent.env };
      return command.create({ ...agent, executor: 'command', command: SHELL, env }).execute(run);
    },
  }),
  settle: command.settle,
};
