import { maskSecrets } from '#rules';
import { createExecutor, type AgentConfig } from '#runner/executors';
import { sandboxProblem, type Isolation } from '#runner/processes';
import { isCodingExecutor } from '../finders/coding-clis.js';
import { failed, passed, skipped, type Check, type Finding } from './check.js';
import { throwAwayRun, untilSignalled } from './throw-away-run.js';

const PROMPT = 'This is a test of your set-up. Use no tool, and answer with the one word OK.';

async function smoke(
  agent: AgentConfig,
  subject: string,
  isolation: Isolation,
  shutdown: AbortSignal,
): Promise<Finding> {
  if (agent.executor !== 'hermes' && isolation.isOn(agent.isolation) && (await sandboxProblem()))
    return skipped(subject, 'It needs the sandbox.');
  const executor = createExecutor(agent);
  const run = throwAwayRun(
    { agentProfile: agent.profile, prompt: PROMPT },
    { secrets: executor.secrets, isolation, shutdown },
  );
  const outcome = await executor.execute(run).finally(() => isolation.forget(run.request.runId));
  if (outcome === 'detached' || shutdown.aborted) return failed(subject, 'It was interrupted.', 'Run this again.');
  const { model, costUsd } = outcome.usage ?? {};
  if (outcome.status === 'completed' && outcome.output)
    return passed(subject, `It answered${model ? `, on ${model}` : ''}${costUsd ? `, for $${costUsd}` : ''}.`);
  const fix = "Sign the agent in, or give its key in the agent's env. Check its model and contract.";
  return failed(subject, maskSecrets(outcome.error ?? 'It gave no answer.', executor.secrets), fix, 'smoke');
}

export const checkSmokeRuns: Check = ({ agents = [], isolation }) =>
  untilSignalled(async (shutdown) => {
    const runs = agents
      .filter(({ enabled }) => enabled !== false)
      .map(async (agent) => {
        const subject = `smoke ${agent.profile}`;
        return isCodingExecutor(agent.executor)
          ? smoke(agent, subject, isolation, shutdown)
          : skipped(subject, 'Only coding agents are run outside their line. Try it with "parallax run".');
      });
    await Promise.allSettled(runs);
    return Promise.all(runs);
  });
