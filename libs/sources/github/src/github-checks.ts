import type { ItemAddress, PollOptions, FetchedOccurrence } from '#sources/port';
import { ifAvailable, type Answer, type GithubApi } from './github-api.js';
import { ciPathsFor, readCi } from './github-ci.js';

/** ETags, by path. */
export type CheckMarks = Record<string, string | undefined>;

const FAILED = ['failure', 'timed_out', 'startup_failure', 'error'];

/** A check does not move its pull request's update time, so each head is asked after, for free while nothing changes. */
export async function pollChecks(api: GithubApi, pulls: PollOptions['openPulls'], known: CheckMarks = {}) {
  const marks: CheckMarks = {};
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

  const stirred: ItemAddress[] = [];
  for (const { key, headSha } of pulls) {
    const { checkRuns, workflowRuns, statuses } = ciPathsFor(api, headSha);
    const changes = [(await hasChanged(checkRuns)) ?? (await hasChanged(workflowRuns)), await hasChanged(statuses)];
    if (changes.includes(true)) stirred.push({ key, kind: 'pull_request' });
  }
  return { marks, stirred };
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
