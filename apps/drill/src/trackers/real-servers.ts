import { projectFields } from '#sources/port';
import { RealGitea } from './real-gitea.js';
import type { DrillTracker, RealServer } from './tracker.js';

const STARTERS = new Map([['gitea', (server: RealServer) => RealGitea.start(server)]]);

/** Makes the drill's repository on that server. Nothing is sent until the provider, the address and the token look right. */
export function startOnRealServer({ provider, apiUrl, token }: RealServer): Promise<DrillTracker> {
  const start = STARTERS.get(provider);
  if (!start) throw new Error(`--provider must be ${[...STARTERS.keys()].join(' or ')}.`);
  const address = projectFields.apiUrl.unwrap().safeParse(apiUrl);
  if (!address.success) throw new Error(`--api-url ${address.error.issues[0]!.message}.`);
  if (!projectFields.token.safeParse(token).success) throw new Error('The variable of --token-env holds no token.');
  return start({ provider, apiUrl: address.data, token });
}
