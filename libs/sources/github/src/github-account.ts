import { cleanText } from '#rules';
import { ignoreStatus, TrackerError, type Account, type Repository } from '#sources/port';
import type { GithubApi } from './github-api.js';
import type { Schemas } from './github-items.js';

/** An App's token is refused under `/user` with 403, and answered here. */
const INSTALLATION = '/installation/repositories';

export async function readAccount(api: GithubApi): Promise<Account> {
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
