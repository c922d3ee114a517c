import { createHash } from 'node:crypto';
import { mkdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '#rules';
import { factsOf } from '../command/child-environment.js';
import { settle } from '../command/supervision.js';
import { warning } from '../entries.js';
import type { Executor, RunContext, RunOutcome } from '../executor.js';
import type { CliAgent } from './coding-agent.js';
import { codingEnvironment, secretsOf, withheldKeyAdvice } from './environment.js';

/** What a run is started with. */
export interface Job {
  run: RunContext;
  /** Absolute, with links resolved. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  model: string | undefined;
}

export const sessionLost = (sessionId: string) =>
  warning(`The session ${sessionId} could not be continued, so this run begins a new one.`);

function scratchFolderOf({ request }: RunContext): string {
  return join(tmpdir(), `parallax-run-${createHash('sha256').update(request.runId).digest('hex').slice(0, 16)}`);
}

async function removeScratchFolder(run: RunContext): Promise<void> {
  await rm(scratchFolderOf(run), { recursive: true, force: true }).catch((error: unknown) =>
    run.log(warning(`The run's scratch folder could not be removed: ${messageOf(error)}`)),
  );
}

/** With no folder of its own, a run gets an empty one: the runner's may hold its keys. */
async function folderOf(agent: CliAgent, run: RunContext): Promise<string> {
  const given = run.request.cwd ?? agent.cwd;
  if (given) return realpath(given).catch(() => resolve(given));
  await removeScratchFolder(run);
  await mkdir(scratchFolderOf(run), { mode: 0o700 });
  return realpath(scratchFolderOf(run));
}

const NOT_SIGNED_IN = /not logged in|\/login\b|\b401\b|unauthorized|authenticat/i;

function withSignInAdvice(outcome: RunOutcome, agent: CliAgent): RunOutcome {
  if (outcome === 'detached' || !NOT_SIGNED_IN.test(outcome.error ?? '')) return outcome;
  const advice = withheldKeyAdvice(agent);
  return advice ? { ...outcome, error: `${outcome.error}\n${advice}` } : outcome;
}

export const settleCodingRun = (run: RunContext) =>
  settle(run, { hasStrays: true }).finally(() => removeScratchFolder(run));

/** What the executors of coding agents share. `work` starts a run and sees it to its end. */
export function codingExecutor(agent: CliAgent, work: (job: Job) => Promise<RunOutcome>): Executor {
  return {
    concurrency: agent.concurrency ?? 1,
    resource: `${agent.executor}:${agent.profile}`,
    secrets: secretsOf(agent),
    async execute(run) {
      if (run.checkpoint !== null) return settleCodingRun(run);
      const cwd = await folderOf(agent, run);
      const env = { ...codingEnvironment(agent), ...factsOf(run.request), PWD: cwd };
      const job = { run, cwd, env, model: run.request.model ?? agent.model };
      return withSignInAdvice(await work(job).finally(() => removeScratchFolder(run)), agent);
    },
  };
}
