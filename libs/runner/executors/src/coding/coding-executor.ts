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
import { folderOf, removeScratchFolder } from './work-folder.js';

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
