import { ignoreStatus, type FoundSource } from '#sources/port';
import type { GithubApi } from './github-api.js';
import type { Schemas } from './github-items.js';

/** GitHub redirects a former name to the repository's id, until another repository takes that name. */
export async function findRepository(api: GithubApi, which: { id: string } | { name: string }): Promise<FoundSource> {
  const path = 'id' in which ? `/repositories/${which.id}` : `/repos/${which.name}`;
  const { data } = await api.get<Schemas['full-repository']>(path);
  const cloneUrls = [data.clone_url, data.ssh_url].filter(Boolean);
  return { id: String(data.id), name: data.full_name, createdAt: new Date(data.created_at), cloneUrls };
}

/** GitHub serves everything under `/repositories/ID`, where its redirects lead. A server that only imitates it may not. */
export async function isNameOnly(api: GithubApi, id: string): Promise<boolean> {
  // A refusal shows that the path exists.
  const served = api.get(`/repositories/${id}/labels?per_page=1`).catch(ignoreStatus(403, 410));
  return !(await served.then(() => true, ignoreStatus(404)));
}
