import { cleanText } from '#rules';
import { ignoreStatus, TrackerError, type FoundSource, type ProjectAccess, type TokenOwner } from '#sources/port';
import type { GiteaApi } from './gitea-api.js';
import { hasIssues, hasPulls } from './gitea-items.js';
import { missingForRoles } from './gitea-roles.js';
import type { Repository, User } from './gitea-shapes.js';

/** Gitea does not tell a token its own scopes. */
export async function readAccount(api: GiteaApi): Promise<TokenOwner> {
  const login = (await api.get<Partial<User> | null>('/user'))?.login;
  if (typeof login !== 'string')
    throw new TrackerError('permanent', `${api.project.apiUrl} does not answer as Gitea does.`);
  return { login: cleanText(login), scopes: [] };
}

export async function readRepositories(api: GiteaApi) {
  const repositories = await api.all<Repository>('/user/repos');
  return repositories.map((repository) => ({ slug: repository.full_name, private: repository.private }));
}

/** Gitea redirects a former name, until another repository takes it. */
export async function findRepository(api: GiteaApi, which: { id: string } | { name: string }): Promise<FoundSource> {
  const found = await api.get<Repository>('id' in which ? `/repositories/${which.id}` : `/repos/${which.name}`);
  const cloneUrls = [found.clone_url, found.ssh_url].filter(Boolean);
  return { id: String(found.id), name: found.full_name, createdAt: new Date(found.created_at), cloneUrls };
}

/** Why a write there would be refused. An empty request creates nothing: Gitea answers 422 if it is allowed. */
export async function refusalToPost(api: GiteaApi, path: string): Promise<TrackerError | undefined> {
  try {
    await api.write('POST', path, {}).catch(ignoreStatus(422));
    return undefined;
  } catch (error) {
    if (error instanceof TrackerError && error.kind === 'permanent') return error;
    throw error;
  }
}

export async function readAccess(api: GiteaApi): Promise<ProjectAccess> {
  const repository = await api.locate();
  const name = repository.full_name;
  if (!api.project.token) return { login: null, readOnlyBecause: 'it has no token' };
  const { login } = await readAccount(api);
  if (repository.archived) return { login, readOnlyBecause: `${name} is archived` };
  if (!hasIssues(repository) && !hasPulls(repository))
    return { login, readOnlyBecause: `${name} has neither issues nor pull requests` };

  const refusal = await refusalToPost(api, 'labels');
  if (refusal) {
    const { permission } = refusal;
    const readOnlyBecause = permission
      ? `its token lacks the scope "${permission}"`
      : `${login} lacks write access to ${name}`;
    return { login, readOnlyBecause };
  }
  const missingPermissions = await missingForRoles(api, repository);
  const permission = hasPulls(repository) && (await refusalToPost(api, 'pulls'))?.permission;
  if (permission)
    missingPermissions.push({ permission, consequence: 'Pull requests cannot be opened.', blocksRoutes: false });
  const lack = permission ? `it lacks the scope "${permission}"` : undefined;
  return { login, missingPermissions, cannotOpenBecause: hasPulls(repository) ? lack : `${name} has them turned off` };
}
