import { fitsAgentRef } from '#rules';
import { hermesModelRefusal } from '#runner/executors';
import { failed, type Check } from './check.js';

/** Finds the file's routes whose `modelOverride` their Hermes would not honour. Each of their runs would fail. */
export const checkModelOverrides: Check = async ({ routes = [], agents = [] }) => {
  const findings = await Promise.all(
    routes.map(async ({ name, enabled, target, execution: { modelOverride } }) => {
      if (!enabled || !modelOverride || !target.agentRef) return [];
      const agent = agents.find((candidate) => fitsAgentRef({ githubLogin: null, ...candidate }, target.agentRef));
      const refusal = agent?.executor === 'hermes' && (await hermesModelRefusal(agent, modelOverride));
      return refusal ? [failed(`route ${name}, model`, `Every run on ${agent.profile} would fail.`, refusal)] : [];
    }),
  );
  return findings.flat();
};
