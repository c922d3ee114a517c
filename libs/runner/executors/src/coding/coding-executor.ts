import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '#rules';
import { outputOf, type Confinement } from '#runner/processes';
import { factsOf } from '../child-environment.js';
import { settleResumable } from '../command/supervision.js';
import { waitForSandbox } from '../confining.js';
import type { Executor, RunContext, RunOutcome, RunResult } from '../executor.js';
import { warning } from '../run-helpers.js';
import type { CliAgent } from './coding-agent.js';
import { codingConfinement, loginFileOf, type SandboxLimits } from './confinement.js';
import { codingEnvironment, secretsOf, withheldKeyAdvice } from './environment.js';
import { promptProblem } from './prompt-needs.js';

function scratchFolderOf({ request: { runId, scratchRoot = tmpdir() } }: RunContext): string {
  return join(scratchRoot, `parallax-run-${createHash('sha256').update(runId).digest('hex').slice(0, 16)}`);
}

async function removeScratchFolder(run: RunContext): Promise<void> {
  await rm(scratchFolderOf(run), { recursive: true, force: true }).catch((error: unknown) =>
    run.log(warning(`The run's scratch folder could not be removed: ${messageOf(error)}`)),
  );
}

/**
 * A resumed run stays where its work is, even if the agent's `cwd` has changed.
 * With no folder of its own, a run gets an empty one: the runner's may hold its keys.
 */
export async function folderOf(agent: CliAgent, run: RunContext): Promise<string> {
  const { cwd, earlierFolder, attempt } = run.request;
  const given = cwd ?? (earlierFolder && existsSync(earlierFolder) ? earlierFolder : agent.cwd);
  if (given) return realpath(given).catch(() => resolve(given));
  const folder = scratchFolderOf(run);
  if (!attempt) await removeScratchFolder(run);
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  await mkdir(folder, { recursive: Boolean(attempt), mode: 0o700 });
  return realpath(folder);
}

/** What a run is started with. */
export interface CodingJob {
  run: RunContext;
  /** Absolute, with links resolved. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  confinement: Confinement | undefined;
  model: string | undefined;
}

/** The output of a short call that prepares the agent's start. */
export const query = ({ run, cwd, env, confinement }: CodingJob, command: string[]) =>
  outputOf({ runId: run.request.runId, command, cwd, env, confinement }, run.shutdown);

export const sessionLost = (sessionId: string) =>
  warning(`The session ${sessionId} could not be continued, so this run begins a new one.`);

const NOT_SIGNED_IN = /not logged in|\/login\b|\b401\b|unauthorized|authenticat/i;

function sandboxLoginAdvice(agent: CliAgent): string {
  const how =
    loginFileOf(agent) || agent.executor === 'claude'
      ? `Run: parallax sign-in ${agent.profile}`
      : "Give it a key in the agent's env.";
  return `In its sandbox, the agent does not see your own login. ${how}`;
}

function withSignInAdvice(outcome: RunOutcome, agent: CliAgent, { isolation }: RunContext): RunOutcome {
  if (outcome === 'detached' || !NOT_SIGNED_IN.test(outcome.error ?? '')) return outcome;
  const advice = [isolation.isOn(agent.isolation) && sandboxLoginAdvice(agent), withheldKeyAdvice(agent)]
    .filter(Boolean)
    .join('\n');
  return advice ? { ...outcome, error: `${outcome.error}\n${advice}` } : outcome;
}

/** What the types of all coding executors have in common. */
export const CODING_TYPE = { settle: settleResumable, cleanUp: removeScratchFolder, isResumable: true } as const;

/** Adds what only the agent's own files tell of an interrupted attempt. Never throws. */
type Recovery = (result: RunResult, job: CodingJob) => Promise<RunResult>;

/** What the executors of coding agents share. `work` starts an attempt and sees it to its end. */
export function codingExecutor(
  agent: CliAgent,
  work: (job: CodingJob) => Promise<RunOutcome>,
  { recover, ...limits }: SandboxLimits & { recover?: Recovery } = {},
): Executor {
  return {
    concurrency: agent.concurrency ?? 1,
    resource: `${agent.executor}:${agent.profile}`,
    secrets: secretsOf(agent),
    async execute(run) {
      const environment = { ...codingEnvironment(agent), ...factsOf(run.request) };
      const jobIn = (cwd: string): CodingJob => {
        const confinement = codingConfinement(agent, run, cwd, environment, limits);
        const env = { ...environment, ...confinement?.env, PWD: cwd };
        return { run, cwd, env, confinement, model: run.request.model ?? agent.model };
      };
      const ending = run.checkpoint === null && (await waitForSandbox(run, agent.isolation));
      if (ending) return ending;
      const lack =
        run.checkpoint === null && promptProblem(agent, run.request.prompt, run.isolation, run.request.isUntrusted);
      if (lack) run.log(warning(`${lack.problem} ${lack.fix}`));
      const outcome = await (run.checkpoint === null ? work(jobIn(await folderOf(agent, run))) : settleResumable(run));
      if (outcome === 'detached' || !outcome.interruption) return withSignInAdvice(outcome, agent, run);
      const { folder } = outcome.interruption;
      return recover && folder ? recover(outcome, jobIn(folder)) : outcome;
    },
  };
}
