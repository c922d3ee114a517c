import { z } from 'zod';
import { MCP_SERVER_NAME } from '#rules';
import { mcpUrlOf, RUN_KEY_VARIABLE } from '../child-environment.js';
import { cliAgentFields } from '../coding/coding-agent.js';
import { CODING_TYPE, codingExecutor, type CodingJob } from '../coding/coding-executor.js';
import { runCli } from '../coding/json-lines-cli.js';
import { toolOf } from '../contract/narrowing.js';
import type { ExecutorType, RunRequest } from '../executor.js';
import { ClaudeReader } from './claude-reader.js';
import { recoverUsage } from './session-file.js';

const claudeAgentSchema = z.strictObject({ ...cliAgentFields, executor: z.literal('claude') });
type ClaudeAgent = z.output<typeof claudeAgentSchema>;

/** Nobody is there to be asked, so the built-in tools that would ask are allowed beforehand. */
const UNASKED_TOOLS = ['Bash', 'WebFetch', 'WebSearch'];

const isMcp = (rule: string) => rule.startsWith('mcp__');

const OUR_TOOLS = `mcp__${MCP_SERVER_NAME}`;
const isOurs = (rule: string) => rule === OUR_TOOLS || rule.startsWith(`${OUR_TOOLS}__`);

/** Each value is joined to its flag, so that none can be read as another flag. */
const flag = (name: string, value: string | number | undefined) => (value === undefined ? [] : [`--${name}=${value}`]);

function permissionFlags(agent: ClaudeAgent, allowed: string[] | undefined): string[] {
  if (!allowed) return ['--permission-mode=acceptEdits', `--allowedTools=${UNASKED_TOOLS.join()}`];
  // Only the runner's own config may grant what an agent without a list would have to ask for.
  const granted = agent.contract?.allowedTools
    ? allowed
    : allowed.filter((rule) => !rule.includes('mcp__') || (isOurs(rule) && /^\w+$/.test(rule)));
  const builtIn = new Set(allowed.filter((rule) => !isMcp(rule)).map(toolOf));
  return [
    '--permission-mode=dontAsk',
    `--tools=${[...builtIn].join()}`,
    ...granted.flatMap((rule) => flag('allowedTools', rule)),
    ...(allowed.some((rule) => isMcp(rule) && !isOurs(rule)) ? [] : ['--strict-mcp-config']),
    // The checkout's own settings could allow the rest of a tool that is allowed only in part.
    ...(allowed.some((rule) => toolOf(rule) !== rule) ? ['--setting-sources=user'] : []),
  ];
}

/** Claude Code fills in the key from its environment. A list of allowed tools must name ours like any other. */
function mcpFlags(request: RunRequest): string[] {
  const [url, allowed] = [mcpUrlOf(request), request.contract?.allowedTools];
  if (!url || allowed?.some(isOurs) === false) return [];
  const server = { type: 'http', url, headers: { Authorization: `Bearer \${${RUN_KEY_VARIABLE}}` } };
  return [
    ...flag('mcp-config', JSON.stringify({ mcpServers: { [MCP_SERVER_NAME]: server } })),
    ...(allowed ? [] : flag('allowedTools', OUR_TOOLS)),
  ];
}

function commandOf(agent: ClaudeAgent, { run, model, confinement }: CodingJob, sessionId?: string): string[] {
  const { maxTurns, maxCostUsd, allowedTools, deniedTools = [] } = run.request.contract ?? {};
  return [
    ...(agent.command ?? ['claude']),
    '-p',
    '--output-format=stream-json',
    '--verbose',
    // Of a flag that is given twice the last counts, so `args` can override the defaults but not the contract.
    ...(allowedTools ? [] : permissionFlags(agent, undefined)),
    ...mcpFlags(run.request),
    ...flag('add-dir', run.request.contextFolder),
    // A checkout's settings may ask for Claude Code's own sandbox, which cannot start inside ours.
    ...(confinement ? flag('settings', JSON.stringify({ sandbox: { enabled: false } })) : []),
    ...(agent.args ?? []),
    ...(allowedTools ? permissionFlags(agent, allowedTools) : []),
    ...deniedTools.flatMap((rule) => flag('disallowedTools', rule)),
    ...flag('max-turns', maxTurns),
    ...flag('max-budget-usd', maxCostUsd),
    ...flag('model', model),
    ...flag('resume', sessionId),
  ];
}

const work = (agent: ClaudeAgent, job: CodingJob) =>
  runCli('Claude Code', job, (report, sessionId) => ({
    command: commandOf(agent, job, sessionId),
    reader: new ClaudeReader(report, sessionId !== undefined),
  }));

export const claude: ExecutorType<typeof claudeAgentSchema> = {
  schema: claudeAgentSchema,
  ...CODING_TYPE,
  enforces: ['maxCostUsd', 'maxTurns', 'allowedTools', 'deniedTools', 'expectedModel', 'contextWindow'],
  create: (agent) => codingExecutor(agent, (job) => work(agent, job), { recover: recoverUsage }),
};
