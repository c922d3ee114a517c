import { TrackerError, type Interests } from '#sources/port';
import { readAccount } from './github-account.js';
import type { GithubApi } from './github-api.js';
import { GithubPermissions } from './github-permissions.js';
import { slugOf, type GithubProject } from './github-project.js';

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
  // A classic token's scope covers everything.
  if (readOnlyBecause ?? isClassic) return { login, readOnlyBecause };

  const lacking: string[] = [];
  for (const list of repository.has_pull_requests === false ? ['issues'] : ['issues', 'pulls'])
    lacking.push(...(await permissionLackingToCreate(api, list)));
  const permissions = new GithubPermissions(api, project);
  await permissions.probe();
  return {
    login,
    readOnlyBecause: lacking.length ? `its token lacks ${lacking.join(' and ')}` : undefined,
    missingPermissions: permissions.missing(interests),
  };
}

/** An empty request creates nothing: GitHub answers 422 if it is allowed, and 403 if it is not. */
async function permissionLackingToCreate(api: GithubApi, list: string): Promise<string[]> {
  try {
    await api.send('POST', `${api.repo}/${list}`, { body: {} });
  } catch (error) {
    if (!(error instanceof TrackerError) || error.kind !== 'permanent') throw error;
    if (error.permission) return [`"${error.permission}"`];
  }
  return [];
}
