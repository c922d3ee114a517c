import type { RunRequest } from '../executor.js';

export const RUN_KEY_VARIABLE = 'PARALLAX_RUN_KEY';

const NEVER_INHERITED = /^(PARALLAX_.*|DATABASE_URL|REDIS_URL)$/;

/** The runner's environment without its secrets, then the agent's own `env`, then the facts of the run. */
export function childEnvironment(
  request: RunRequest,
  secrets: readonly string[],
  own: Record<string, string> = {},
): NodeJS.ProcessEnv {
  const isSecret = (value = '') => value !== '' && secrets.includes(value);
  const inherited = Object.entries(process.env).filter(
    ([name, value]) => !NEVER_INHERITED.test(name) && !isSecret(value),
  );
  return { ...Object.fromEntries(inherited), ...own, ...factsOf(request) };
}

export function factsOf(request: RunRequest): Record<string, string> {
  return {
    PARALLAX_AGENT: request.agentProfile,
    ...(request.model ? { PARALLAX_MODEL: request.model } : {}),
    ...(request.runKey && { [RUN_KEY_VARIABLE]: request.runKey, PARALLAX_SERVER_URL: request.serverUrl ?? '' }),
  };
}
