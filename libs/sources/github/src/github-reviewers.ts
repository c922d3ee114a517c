import { ignoreStatus, withoutOwner } from '#sources/port';
import type { GithubApi } from './github-api.js';

/** GitHub refuses a whole request for one name that it cannot ask, so the names are then tried one by one. */
export async function requestReviewers(
  api: GithubApi,
  number: number,
  names: readonly string[],
  signal?: AbortSignal,
): Promise<{ refused: string[] }> {
  const ask = (some: readonly string[]) => {
    const body = {
      reviewers: some.filter((name) => !name.includes('/')),
      team_reviewers: some.filter((name) => name.includes('/')).map(withoutOwner),
    };
    return api
      .send('POST', `${api.repo}/pulls/${number}/requested_reviewers`, { body, signal })
      .catch(ignoreStatus(422));
  };
  if (!names.length || (await ask(names))) return { refused: [] };
  const refused: string[] = [];
  for (const name of names) if (names.length === 1 || !(await ask([name]))) refused.push(name);
  return { refused };
}
