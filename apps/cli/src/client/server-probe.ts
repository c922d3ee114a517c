import type { RunnerLogin } from '#platform/config';
import { messageOf } from '#rules';
import { createParallax, ParallaxError } from '#sdk';
import { commandLineWith } from '../invocation.js';

const ANSWER_WITHIN_MS = 10_000;

/** No runner has this id, so a poll under it registers nothing and claims nothing. */
const NO_RUNNER = `rnr_${'0'.repeat(20)}`;

type ProbeFailure = { kind: 'away' | 'refused'; problem: string; fix: string };

export const probeTimeout = () => ({ signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });

function away(problem: string): ProbeFailure {
  const fix =
    'Start the server, and check the address. From another machine it needs PARALLAX_HOST or "tailscale serve".';
  return { kind: 'away', problem, fix };
}

const notParallax = (apiUrl: string) => away(`What answers at ${apiUrl} is not a Parallax server.`);

export async function checkHealth(apiUrl: string): Promise<{ kind: 'ok'; version: string } | ProbeFailure> {
  try {
    const { status, version } = await createParallax({ baseUrl: apiUrl }).getHealth(probeTimeout());
    if (status === 'ok' && version) return { kind: 'ok', version };
  } catch (error) {
    if (error instanceof ParallaxError && !error.status) return away(error.message);
    if (error instanceof ParallaxError && error.status === 503) {
      return {
        kind: 'away',
        problem: `Parallax at ${apiUrl} is not healthy: ${error.message}`,
        fix: "See the server's log.",
      };
    }
  }
  return notParallax(apiUrl);
}

function failureFrom(error: unknown, apiUrl: string, scope: 'runner' | 'user'): ProbeFailure {
  if (!(error instanceof ParallaxError)) return away(`${apiUrl}: ${messageOf(error)}`);
  if (error.status !== 401) return away(error.message);
  const unknown = `The server at ${apiUrl} does not know the ${scope} key, or it is revoked or expired.`;
  const commandLine = commandLineWith({});
  return {
    kind: 'refused',
    problem: error.code === 'wrong_scope' ? error.message : unknown,
    fix: `Make one on the server with "${commandLine(`keys create --scope ${scope}`)}", and give it here to "${commandLine(`init --${scope}-key KEY`)}".`,
  };
}

export async function checkRunnerKey({ apiUrl, apiKey }: RunnerLogin): Promise<{ kind: 'ok' } | ProbeFailure> {
  const body = { runnerId: NO_RUNNER, holding: [], waitSeconds: 0 };
  try {
    await createParallax({ baseUrl: apiUrl, apiKey }).runnerPoll({ body, ...probeTimeout() });
    return notParallax(apiUrl);
  } catch (error) {
    const isTaken = error instanceof ParallaxError && error.code === 'hello_required';
    return isTaken ? { kind: 'ok' } : failureFrom(error, apiUrl, 'runner');
  }
}

export async function checkUserKey({
  apiUrl,
  apiKey,
}: RunnerLogin): Promise<{ kind: 'ok'; org: string; readOnly: boolean } | ProbeFailure> {
  try {
    const { org, key } = await createParallax({ baseUrl: apiUrl, apiKey }).getMe(probeTimeout());
    return { kind: 'ok', org: org.name, readOnly: key.readOnly };
  } catch (error) {
    return failureFrom(error, apiUrl, 'user');
  }
}
