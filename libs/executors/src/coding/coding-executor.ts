import { outputOf } from '#processes';
import { factsOf } from '../child-environment.js';
import { settleResumable } from '../command/supervision.js';
import { warning } from '../entries.js';
import type { Executor, RunContext, RunOutcome, RunResult } from '../executor.js';
import type { CliAgent } from './coding-agent.js';
import { codingEnvironment, secretsOf, withheldKeyAdvice } from './environment.js';
import { folderOf, removeScratchFolder } from './work-folder.js';

/** What a run is started with. */
export interface Job {
  run: RunContext;
  /** Absolute, with links resolved. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  model: string | undefined;
}

/** The output of a short call that prepares the agent's start. */
export const query = ({ run, cwd, env }: Job, command: string[]) =>
  outputOf({ kind: 'agent-query', runId: run.request.runId, command, cwd, env }, run.shutdown);

export const sessionLost = (sessionId: string) =>
  warning(`The session ${sessionId} could not be continued, so this run begins a new one.`);

const NOT_SIGNED_IN = /not logged in|\/login\b|\b401\b|unauthorized|authenticat/i;

function withSignInAdvice(outcome: RunOutcome, agent: CliAgent): RunOutcome {
  if (outcome === 'detached' || !NOT_SIGNED_IN.test(outcome.error ?? '')) return outcome;
  const advice = withheldKeyAdvice(agent);
  return advice ? { ...outcome, error: `${outcome.error}\n${advice}` } : outcome;
}

/** What the types of all coding executors have in common. */
export const CODING_TYPE = { settle: settleResumable, cleanUp: removeScratchFolder, isResumable: true } as const;

/** Adds what only the agent's own files tell of an interrupted attempt. Never throws. */
type Recovery = (result: RunResult, job: Job) => Promise<RunResult>;

/** What the executors of coding agents share. `work` starts an attempt and sees it to its end. */
export function codingExecutor(agent: CliAgent, work: (job: Job) => Promise<RunOutcome>, recover?: Recovery): Executor {
  return {
    concurrency: agent.concurrency ?? 1,
    resource: `${agent.executor}:${agent.profile}`,
    secrets: secretsOf(agent),
    async execute(run) {
      const environment = { ...codingEnvironment(agent), ...factsOf(run.request) };
      const jobIn = (cwd: string) => ({
        run,
        cwd,
        env: { ...environment, PWD: cwd },
        model: run.request.model ?? agent.model,
      });
      const outcome = await (run.checkpoint === null ? work(jobIn(await folderOf(agent, run))) : settleResumable(run));
      if (outcome === 'detached' || !outcome.interruption) return withSignInAdvice(outcome, agent);
      const { folder } = outcome.interruption;
      return recover && folder ? recover(outcome, jobIn(folder)) : outcome;
    },
  };
}
