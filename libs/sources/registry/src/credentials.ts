import { GithubApi, readAccess } from '#sources/github';
import { LinearApi, linearWarnings, requireTeam } from '#sources/linear';
import {
  DIRECT_CLIENT,
  projectFields,
  TrackerError,
  type Account,
  type Interests,
  type MissingPermission,
} from '#sources/port';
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

/** Makes a project with only the token, for requests about the account. `repository` is `owner/repo`. */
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

export interface ProjectAccess {
  /** What is likely to fail later. */
  warnings?: { detail: string; fix: string }[];
  /** Null for an App, and without a credential. */
  login: string | null;
  /** Why the project can be read but cannot work: its writes, or its look-ups of roles, will be refused. */
  readOnlyBecause?: string | undefined;
  missingPermissions?: MissingPermission[];
}

/** Changes nothing. Throws a `TrackerError` when the credential is refused or cannot see the repository or team. */
export async function checkProjectAccess(
  project: ProjectSpec,
  interests: Interests = new Set(),
): Promise<ProjectAccess> {
  if (project.provider === 'github') return readAccess(new GithubApi(project, DIRECT_CLIENT), project, interests);
  if (project.provider === 'webhook' || project.provider === 'beads') return { login: null };
  const { login } = await verifyToken({ ...project, token: project.token ?? '' });
  const api = new LinearApi(project, DIRECT_CLIENT);
  await requireTeam(api);
  return { login, warnings: await linearWarnings(api) };
}
