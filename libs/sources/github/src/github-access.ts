import { ignoreStatus, TrackerError, type Interests, type Repository, type TokenOwner } from '#sources/port';
import { cleanText } from '#rules';
import type { GithubApi } from './github-api.js';
import { GithubPermissions } from './github-permissions.js';
import { slugOf, type GithubProject } from './github-project.js';
import type { Schemas } from './github-items.js';

/** An App's token is refused under `/user` with 403, and answered here. */
const INSTALLATION = '/installation/repositories';

export async function readAccount(api: GithubApi): Promise<TokenOwner> {
  const user = await api.get<{ login?: unknown } | null>('/user').catch(ignoreStatus(403));
  if (!user) {
    await api.get(`${INSTALLATION}?per_page=1`);
    return { login: null, scopes: [] };
  }
  const login = user.data?.login;
  if (typeof login !== 'string') throw new TrackerError('permanent', `${api.baseUrl} does not answer as GitHub does.`);
  return { login: cleanText(login), scopes: String(user.headers['x-oauth-scopes'] ?? '').match(/[^\s,]+/g) ?? [] };
}

export async function readRepositories(api: GithubApi): Promise<Repository[]> {
  const repositories =
    (await api.all<Schemas['repository']>('/user/repos?per_page=100').catch(ignoreStatus(403))) ??
    (await api.all<Schemas['repository']>(`${INSTALLATION}?per_page=100`, 'repositories'));
  return repositories.map((repository) => ({ slug: repository.full_name, private: repository.private }));
}

export async function readAccess(api: GithubApi, project: GithubProject, interests: Interests) {
  const { login, scopes } = project.token ? await readAccount(api) : { login: null, scopes: [] };
  const repository = await api.readRepository();
  const isClassic = scopes.length > 0 || /^gh[po]_/.test(project.token ?? '');
  const enoughScopes = repository.private ? ['repo'] : ['repo', 'public_repo'];
  const reasons: [applies: unknown, reason: string][] = [
    [!project.token && !project.app, 'it has no token'],
    [repository.archived, `${slugOf(project)} is archived`],
    [isClassic && !scopes.some((scope) => enoughScopes.includes(scope)), 'its token lacks the scope "repo"'],
    [
      login && repository.permissions?.push === false,
      `${login} lacks the Write role on ${slugOf(project)}, without which nobody's role can be read`,
    ],
  ];
  const readOnlyBecause = reasons.find(([applies]) => applies)?.[1];
  const turnedOff = repository.has_pull_requests === false ? `${slugOf(project)} has them turned off` : undefined;
  // A classic token's scope covers everything.
  if (readOnlyBecause ?? isClassic) return { login, readOnlyBecause, cannotOpenBecause: turnedOff };

  const lacking: string[] = [];
  for (const list of repository.has_pull_requests === false ? ['issues'] : ['issues', 'pulls']) {
    const permission = await permissionLackingToPost(api, list);
    if (permission) lacking.push(`"${permission}"`);
  }
  const permissions = new GithubPermissions(api, project);
  await permissions.probe();
  return {
    login,
    readOnlyBecause: lacking.length ? `its token lacks ${lacking.join(' and ')}` : undefined,
    cannotOpenBecause: turnedOff ?? (api.refusals.of('contents') && 'it lacks "Contents: read"'),
    missingPermissions: permissions.missing(interests),
  };
}

/** An empty request creates nothing: GitHub answers 422 if it is allowed, and 403 if it is not. */
export async function permissionLackingToPost(api: GithubApi, path: string): Promise<string | undefined> {
  try {
    await api.send('POST', `${api.repo}/${path}`, { body: {} });
  } catch (error) {
    if (!(error instanceof TrackerError) || error.kind !== 'permanent') throw error;
    return error.permission;
  }
  return undefined;
}
