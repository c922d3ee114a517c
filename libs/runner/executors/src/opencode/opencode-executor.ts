import { z } from 'zod';
import { AGENT_TOOLS, MCP_SERVER_NAME, type Contract } from '#rules';
import { mcpUrlOf, RUN_KEY_VARIABLE } from '../child-environment.js';
import type { AgentRunReport } from '../coding/agent-run-report.js';
import { cliAgentFields } from '../coding/coding-agent.js';
import { CODING_TYPE, codingExecutor, query, type CodingJob } from '../coding/coding-executor.js';
import { runCli, type Invocation } from '../coding/json-lines-cli.js';
import { fits } from '../contract/narrowing.js';
import type { ExecutorType } from '../executor.js';
import { parseJson } from '../lenient.js';
import { warning } from '../run-helpers.js';
import { OpencodeReader, PERMISSION_OF } from './opencode-reader.js';

/** A name that OpenCode does not know would deny nothing. */
function misnamedToolIn({ allowedTools = [], deniedTools = [] }: Contract = {}): string | undefined {
  const isWellFormed = (rule: string) => /^[a-z*][\w*-]*$/.test(rule) && !Object.hasOwn(PERMISSION_OF, rule);
  const odd = [...allowedTools, ...deniedTools].find((rule) => !isWellFormed(rule));
  return odd && `the "opencode" executor has no tool "${odd}". It takes whole tools, such as bash, read and edit`;
}

const opencodeAgentSchema = z
  .strictObject({ ...cliAgentFields, executor: z.literal('opencode') })
  .superRefine(({ contract }, context) => {
    const problem = misnamedToolIn(contract);
    if (problem) context.addIssue({ code: 'custom', path: ['contract'], message: `cannot be kept: ${problem}` });
  });
type OpencodeAgent = z.output<typeof opencodeAgentSchema>;

/** The built-in tools, by their permissions' names. The contract's watcher checks any other, such as an MCP server's. */
const BUILT_IN_TOOLS = 'bash edit read glob grep list lsp skill task todowrite webfetch websearch'.split(' ');

const OUR_TOOLS = AGENT_TOOLS.map((tool) => `${MCP_SERVER_NAME}_${tool}`);

/** Adds our MCP server to the config that the agent already has there. OpenCode fills in the key from its environment. */
function mcpSettingsOf({ run, env }: CodingJob): NodeJS.ProcessEnv {
  const url = mcpUrlOf(run.request);
  if (!url) return {};
  const config = parseJson(env.OPENCODE_CONFIG_CONTENT || '{}') as { mcp?: object } | undefined;
  if (!config) {
    run.log(warning("OPENCODE_CONFIG_CONTENT is not plain JSON, so Parallax's tools could not be added to it."));
    return {};
  }
  const server = { type: 'remote', url, oauth: false, headers: { Authorization: `Bearer {env:${RUN_KEY_VARIABLE}}` } };
  const own = Object(parseJson(env.OPENCODE_PERMISSION ?? '')) as object;
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, mcp: { [MCP_SERVER_NAME]: server, ...config.mcp } }),
    OPENCODE_PERMISSION: JSON.stringify({ [`${MCP_SERVER_NAME}_*`]: 'allow', ...own }),
  };
}

/** OpenCode refuses its file tools whatever lies outside the checkout, unless a rule allows it. */
function contextSettingsOf({ run, env }: CodingJob): NodeJS.ProcessEnv {
  const { contextFolder } = run.request;
  if (!contextFolder) return {};
  const own = Object(parseJson(env.OPENCODE_PERMISSION ?? '')) as { external_directory?: string | object };
  const { external_directory: rules } = own;
  const earlier = typeof rules === 'string' ? { '*': rules } : rules;
  const allowed = { ...earlier, [`${contextFolder}/*`]: 'allow' };
  return { OPENCODE_PERMISSION: JSON.stringify({ ...own, external_directory: allowed }) };
}

/** These permissions only deny, so that a contract cannot grant what OpenCode's own config withholds. */
function permissionsOf({ run, env }: CodingJob): NodeJS.ProcessEnv {
  const { allowedTools, deniedTools = [], maxCostUsd, maxTurns } = run.request.contract ?? {};
  if ((allowedTools ?? maxCostUsd ?? maxTurns ?? deniedTools[0]) === undefined) return {};
  const known = [...BUILT_IN_TOOLS, ...(mcpUrlOf(run.request) ? OUR_TOOLS : [])];
  const unlisted = known.filter((tool) => allowedTools?.some((rule) => fits(rule, tool)) === false);
  // A subagent's steps and tools are not in the output, so they could not be watched.
  const denied = [...unlisted, ...deniedTools, 'task'];
  const own = Object.entries(Object(parseJson(env.OPENCODE_PERMISSION ?? '')) as object);
  // Of two rules that fit, the later counts.
  const rules = [...own.filter(([tool]) => !denied.includes(tool)), ...denied.map((tool) => [tool, 'deny'])];
  return { OPENCODE_PERMISSION: JSON.stringify(Object.fromEntries(rules)) };
}

function invocationOf(agent: OpencodeAgent, job: CodingJob, report: AgentRunReport, sessionId?: string): Invocation {
  const command = [
    ...(agent.command ?? ['opencode']),
    // Only its log names the model. A title that is given saves the call that would make one up.
    'run',
    '--format=json',
    '--thinking',
    '--print-logs',
    '--log-level=INFO',
    ...(agent.args ?? []),
    ...(job.model ? [`--model=${job.model}`] : []),
    sessionId ? `--session=${sessionId}` : `--title=${job.run.request.runId}`,
  ];
  const env: NodeJS.ProcessEnv = {};
  for (const settingsOf of [mcpSettingsOf, contextSettingsOf, permissionsOf])
    Object.assign(env, settingsOf({ ...job, env: { ...job.env, ...env } }));
  return { command, env, reader: new OpencodeReader(report) };
}

/** OpenCode continues a session in the folder where it began, wherever it is started, and then never exits. */
async function beganHere(agent: OpencodeAgent, job: CodingJob, sessionId: string): Promise<boolean> {
  const pure = agent.args?.filter((arg) => arg === '--pure') ?? [];
  // The folder is near the top, so it does not matter that the export of a long session is cut.
  const exported = await query(job, [...(agent.command ?? ['opencode']), 'export', ...pure, sessionId]);
  return parseJson(/"directory":\s*("(?:[^"\\]|\\.)*")/.exec(exported)?.[1] ?? '') === job.cwd;
}

export const opencode: ExecutorType<typeof opencodeAgentSchema> = {
  schema: opencodeAgentSchema,
  ...CODING_TYPE,
  enforces: ['maxCostUsd', 'maxTurns', 'allowedTools', 'deniedTools', 'expectedModel'],
  create: (agent) => ({
    ...codingExecutor(agent, (job) =>
      runCli(
        'OpenCode',
        job,
        (report, id) => invocationOf(agent, job, report, id),
        (id) => beganHere(agent, job, id),
      ),
    ),
    refusalOf({ contract }) {
      const problem = misnamedToolIn(contract);
      return problem && `The run's contract cannot be kept: ${problem}.`;
    },
  }),
};
