import { projectFields, TrackerError, DIRECT_CLIENT, type Account } from '#sources/port';
import { adapterFor, type ProjectSpec } from './registry.js';

export const TOKEN_PROVIDERS = ['github', 'linear'] as const;
export type TokenProvider = (typeof TOKEN_PROVIDERS)[number];

/** A token by itself, apart from any project. */
export interface TrackerToken {
  provider: TokenProvider;
  token: string;
  apiUrl?: string | undefined;
}

export const tokenFields = { token: projectFields.token.unwrap().unwrap(), apiUrl: projectFields.apiUrl };

/** A project that holds only the token, for what is asked of an account. `repository` is `owner/repo`. */
export function specOfToken({ provider, token, apiUrl }: TrackerToken, repository = '/'): ProjectSpec {
  const [owner = '', repo = ''] = repository.split('/');
  const fields = { id: provider, token, apiUrl, pollSeconds: 0 };
  return provider === 'github'
    ? { ...fields, provider, filters: { owner, repo } }
    : { ...fields, provider, filters: {} };
}

/** Asks the tracker whose token this is. A refusal is a `permanent` `TrackerError`, and an outage a `transient` one. */
export async function verifyToken(token: TrackerToken): Promise<Account> {
  const tracker = adapterFor(token).connect?.(specOfToken(token), DIRECT_CLIENT);
  if (!tracker) throw new TrackerError('permanent', `${token.provider} takes no token.`);
  return tracker.account();
}
