import { z } from 'zod';
import { CODE_PROVIDERS, type CodeProvider } from '#descriptions';
import { laneNameSchema } from '#rules';
import { envSchema, type AgentConfig } from '#runner/executors';
import { isolationSchema } from '#runner/processes';

export const DEFAULT_GATE_TIMEOUT_SECONDS = 900;

/** The name under which a failed `setup` stands among the gates. */
export const SETUP = 'setup';

const MOST_GATES = 50;

const text = z.string().regex(/\S/, 'must not be blank');

// YAML reads the commands `true` and `false` as booleans.
const command = z.union([text.max(4000), z.boolean().transform(String)], 'must be a shell command');

const gitName = z
  .string()
  .max(200)
  .regex(/^(?![-/.])(?!.*(\.\.|\/[/.]|@\{|\.lock$|[/.]$))[^\s~^:?*[\\]+$/, 'must be a name that git accepts');

const statedName = z
  .string()
  .regex(/^[\w.-]+(\/[\w.-]+)+$/, 'must be owner/repo')
  .optional()
  .describe("Its `owner/repo` on this provider. By default, what the remote's URL says.");

/** A repository's name can be stated under the name of any provider that hosts code. */
const statedNames = Object.fromEntries(CODE_PROVIDERS.map((provider) => [provider, statedName])) as Record<
  CodeProvider,
  typeof statedName
>;

const repositorySchema = z.strictObject({
  name: laneNameSchema.describe('What agents, routes and cards call it.'),
  path: text.describe('A clone on this machine. It may begin with `~`, or be relative to this file.'),
  remote: gitName.optional().describe('`origin` by default, if there is one.'),
  base: gitName.optional().describe("The branch that lanes start from. The remote's default branch by default."),
  ...statedNames,
  setup: command.optional().describe('Runs in a lane before its agent, and in the clean checkout before the gates.'),
  copy: z
    .array(text.max(1000).regex(/^[^\n\0]*$/, 'must be one line'))
    .max(200)
    .optional()
    .describe("Patterns, as in `.gitignore`, of the clone's ignored files that each checkout gets a copy of."),
  gates: z
    .record(laneNameSchema, command)
    .refine((gates) => Object.keys(gates).length <= MOST_GATES, `must be at most ${MOST_GATES}`)
    .refine((gates) => !(SETUP in gates), `must not have a gate named "${SETUP}", which is the name of the set-up`)
    .optional()
    .describe('Shell commands by name. Work passes when each exits with 0.'),
  gateTimeoutSeconds: z.int().min(1).max(86_400).optional().describe('For the set-up and each gate. 900 by default.'),
  env: envSchema.optional().describe('Variables for the set-up and the gates.'),
  isolation: isolationSchema.describe('What the set-up and the gates may also touch, or `none`.'),
  protect: z
    .array(text.regex(/^!?(?![/:!])(?!(.*\/)?\.\.(\/|$))./, "must be a glob from the repository's top, such as ci/**"))
    .max(200)
    .optional()
    .describe('Globs of the paths that an agent must not change. `!` before one makes an exception.'),
  push: z.boolean().optional().describe("Lets the server ask for a lane's branch to be pushed."),
});

export type RepositoryConfig = z.output<typeof repositorySchema>;

/** The `repositories:` list of the config file. */
export const repositoriesSchema = z.array(repositorySchema).superRefine((repositories, context) => {
  // A name is a folder's too, and some file systems ignore case.
  const names = repositories.map(({ name }) => name.toLowerCase());
  names.forEach((name, index) => {
    if (names.indexOf(name) < index)
      context.addIssue({ code: 'custom', path: [index, 'name'], message: 'is the name of an earlier repository' });
    const [first, second] = CODE_PROVIDERS.filter((provider) => repositories[index]![provider]);
    if (second) context.addIssue({ code: 'custom', path: [index, second], message: `cannot be given beside ${first}` });
  });
});

export const hasCommands = ({ setup, gates = {} }: RepositoryConfig) => !!setup || Object.keys(gates).length > 0;

export const repositoriesOf = (agent: AgentConfig): string[] => ('repositories' in agent && agent.repositories) || [];
