import { createExecutor, Wakeup, type AgentConfig, type RunContext } from '#executors';
import { sandboxProblem, type Isolation } from '#processes';
import { maskSecrets, newId } from '#rules';
import { isCodingExecutor } from '../finders/coding-clis.js';
import { failed, passed, skipped, type Check, type Finding } from './check.js';

const PROMPT = 'This is a test of your set-up. Use no tool, and answer with the one word OK.';
const TIMEOUT_SECONDS = 120;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** A run that no server knows of and no journal keeps. Every approval is denied. */
function throwAwayRun(
  agentProfile: string,
  secrets: readonly string[],
  isolation: Isolation,
  shutdown: AbortSignal,
): RunContext {
  const wakeup = new Wakeup();
  shutdown.addEventListener('abort', () => wakeup.wake());
  const times = { timeoutSeconds: TIMEOUT_SECONDS, approvalTimeoutSeconds: TIMEOUT_SECONDS };
  const ignore = () => undefined;
  return {
    request: { runId: newId('pxr'), agentProfile, prompt: PROMPT, model: null, sessionId: null, ...times },
    ...{ secrets, shutdown, wakeup, checkpoint: null, cursor: undefined, steers: [] },
    ...{ isCanceled: false, isOutdated: false, log: ignore, report: ignore, conclude: ignore },
    isolation,
    save: () => Promise.resolve(),
    answerTo: () => 'deny',
  };
}

async function smoke(
  agent: AgentConfig,
  subject: string,
  isolation: Isolation,
  shutdown: AbortSignal,
): Promise<Finding> {
  if (agent.executor !== 'hermes' && isolation.isOn(agent.isolation) && (await sandboxProblem()))
    return skipped(subject, 'It needs the sandbox.');
  const executor = createExecutor(agent);
  const run = throwAwayRun(agent.profile, executor.secrets, isolation, shutdown);
  const outcome = await executor.execute(run).finally(() => isolation.forget(run.request.runId));
  if (outcome === 'detached' || shutdown.aborted) return failed(subject, 'It was interrupted.', 'Run this again.');
  const { model, costUsd } = outcome.usage ?? {};
  if (outcome.status === 'completed' && outcome.output)
    return passed(subject, `It answered${model ? `, on ${model}` : ''}${costUsd ? `, for $${costUsd}` : ''}.`);
  const fix = "Sign the agent in, or give its key in the agent's env. Check its model and contract.";
  return failed(subject, maskSecrets(outcome.error ?? 'It gave no answer.', executor.secrets), fix, 'smoke');
}

/** The agents are in process groups of their own, so a signal to this process has to be passed on. */
export const checkSmokeRuns: Check = async ({ agents = [], isolation }) => {
  const stopper = new AbortController();
  const stop = () => stopper.abort();
  for (const signal of SIGNALS) process.on(signal, stop);
  const runs = agents
    .filter(({ enabled }) => enabled !== false)
    .map(async (agent) => {
      const subject = `smoke ${agent.profile}`;
      return isCodingExecutor(agent.executor)
        ? smoke(agent, subject, isolation, stopper.signal)
        : skipped(subject, 'Only coding agents are run outside their line. Try it with "parallax run".');
    });
  await Promise.allSettled(runs);
  for (const signal of SIGNALS) process.off(signal, stop);
  return Promise.all(runs);
};
