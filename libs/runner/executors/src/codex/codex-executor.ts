import { resolve } from 'node:path';
import { z } from 'zod';
import { MCP_SERVER_NAME } from '#rules';
import { mcpUrlOf, RUN_KEY_VARIABLE } from '../child-environment.js';
import { cliAgentFields } from '../coding/coding-agent.js';
import { CODING_TYPE, codingExecutor, query, type CodingJob } from '../coding/coding-executor.js';
import { runCli } from '../coding/json-lines-cli.js';
import type { ExecutorType, RunRequest } from '../executor.js';
import { CodexReader } from './codex-reader.js';
import { SessionFile } from './session-file.js';

const codexAgentSchema = z
  .strictObject({
    ...cliAgentFields,
    executor: z.literal('codex'),
    sandbox: z.enum(['read-only', 'workspace-write', 'danger-full-access']).optional(),
    network: z.boolean().optional(),
  })
  .refine(
    ({ sandbox, network }) => sandbox !== (network ? 'read-only' : 'danger-full-access') || network === undefined,
    {
      path: ['network'],
      message: 'can be chosen only with sandbox: workspace-write',
    },
  );
type CodexAgent = z.output<typeof codexAgentSchema>;

/**
 * Codex's own sandbox keeps git's files read-only. A lane has all of them in its `.git`, and git is not asked there, since an
 * agent may have written its config. The agent's `cwd` can be a worktree, which also needs its repository's folder.
 */
async function gitFolders(job: CodingJob): Promise<string[]> {
  if (job.run.request.cwd) return [resolve(job.cwd, '.git')];
  const folders = (await query(job, ['git', 'rev-parse', '--git-dir', '--git-common-dir'])).split('\n').filter(Boolean);
  return [...new Set(folders.map((folder) => resolve(job.cwd, folder)))];
}

function mcpFlags(request: RunRequest): string[] {
  const url = mcpUrlOf(request);
  const settings = { url, bearer_token_env_var: RUN_KEY_VARIABLE, default_tools_approval_mode: 'approve' };
  return Object.entries(url ? settings : {}).map(
    ([name, value]) => `--config=mcp_servers.${MCP_SERVER_NAME}.${name}=${JSON.stringify(value)}`,
  );
}

async function commandOf(agent: CodexAgent, job: CodingJob, sessionId?: string): Promise<string[]> {
  // Codex's own sandbox cannot start inside ours, which keeps the agent's `sandbox` and `network` in its place.
  const sandbox = job.confinement ? 'danger-full-access' : (agent.sandbox ?? 'workspace-write');
  const { request } = job.run;
  const mayCommit = sandbox === 'workspace-write' && Boolean(request.cwd ?? agent.cwd);
  return [
    ...(agent.command ?? ['codex']),
    'exec',
    '--json',
    '--skip-git-repo-check',
    `--sandbox=${sandbox}`,
    '--config=approval_policy="never"',
    ...(mayCommit ? await gitFolders(job) : []).map((folder) => `--add-dir=${folder}`),
    ...(agent.network === undefined ? [] : [`--config=sandbox_workspace_write.network_access=${agent.network}`]),
    ...mcpFlags(request),
    ...(agent.args ?? []),
    // A subagent's turns are not in the session's file.
    ...(request.contract?.maxTurns ? ['--config=features.multi_agent=false'] : []),
    ...(job.model ? [`--model=${job.model}`] : []),
    ...(sessionId ? ['resume', sessionId] : []),
    '-',
  ];
}

const work = (agent: CodexAgent, job: CodingJob) =>
  runCli('Codex', job, async (report, sessionId) => ({
    command: await commandOf(agent, job, sessionId),
    reader: new CodexReader(report, new SessionFile(job, report, sessionId), sessionId !== undefined),
  }));

export const codex: ExecutorType<typeof codexAgentSchema> = {
  schema: codexAgentSchema,
  ...CODING_TYPE,
  enforces: ['maxTurns', 'expectedModel', 'contextWindow'],
  create: (agent) =>
    codingExecutor(agent, (job) => work(agent, job), {
      isReadOnly: agent.sandbox === 'read-only',
      isOffline: agent.sandbox === 'read-only' || agent.network === false,
    }),
};
