import type { ItemAddress, PollOptions, FetchedOccurrence } from '#sources/port';
import { ifAvailable, type Answer, type GithubApi } from './github-api.js';
import { ciPathsFor, readCi } from './github-ci.js';

/** ETags, by path. */
export type CheckEtags = Record<string, string | undefined>;

const FAILED = ['failure', 'timed_out', 'startup_failure', 'error'];

/** A check does not change its pull request's update time, so each head commit is polled. A 304 costs no quota. */
export async function pollChecks(api: GithubApi, pulls: PollOptions['openPulls'], known: CheckEtags = {}) {
  const marks: CheckEtags = {};
  /** Undefined when the list cannot be read. */
  async function hasChanged(first: string): Promise<boolean | undefined> {
    let changed = false;
    for (let path: string | undefined = first; path;) {
      const answer: Answer<unknown> | undefined = await api.get(path, { etag: known[path] }).catch(ifAvailable);
      if (!answer) return undefined;
      marks[path] = answer.etag ?? known[path];
      changed ||= answer.status === 200;
      path = answer.next;
    }
    return changed;
  }

  const changedPulls: ItemAddress[] = [];
  for (const { key, headSha } of pulls) {
    const { checkRuns, workflowRuns, statuses } = ciPathsFor(api, headSha);
    const changes = [(await hasChanged(checkRuns)) ?? (await hasChanged(workflowRuns)), await hasChanged(statuses)];
    if (changes.includes(true)) changedPulls.push({ key, kind: 'pull_request' });
  }
  return { marks, changedPulls };
}

export async function readFailedChecks(api: GithubApi, sha: string): Promise<FetchedOccurrence[]> {
  const { results } = await readCi(api, sha);
  return results
    .filter(({ conclusion }) => FAILED.includes(conclusion ?? ''))
    .map(({ id, name, said, url, endedAt }) => ({
      type: 'check_failed',
      id,
      label: name,
      author: '',
      body: said,
      url,
      at: endedAt,
    }));
}
