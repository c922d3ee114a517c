import { cleanText } from '#rules';
import { LONGEST_PATCH, type ChangedFile, type PullCommit } from '#sources/port';
import { CONDITIONAL, ifAvailable, type GithubApi } from '../github-api.js';
import type { Schemas } from '../github-items.js';

const FILE_STATUSES: Record<Schemas['diff-entry']['status'], ChangedFile['status']> = {
  added: 'added',
  copied: 'added',
  removed: 'removed',
  renamed: 'renamed',
  modified: 'modified',
  changed: 'modified',
  unchanged: 'modified',
};

/** GitHub lists at most 3,000. */
export async function readFiles(api: GithubApi, number: number): Promise<ChangedFile[]> {
  const path = `${api.repo}/pulls/${number}/files?per_page=100`;
  return (await api.all<Schemas['diff-entry']>(path, undefined, CONDITIONAL)).map((file) => ({
    path: cleanText(file.filename),
    status: FILE_STATUSES[file.status],
    previousPath: file.previous_filename ? cleanText(file.previous_filename) : null,
    additions: file.additions,
    deletions: file.deletions,
    patch: file.patch && file.patch.length <= LONGEST_PATCH ? cleanText(file.patch) : null,
  }));
}

/** GitHub lists at most 250. `branch` is null for a fork's, whose pushes are not in this repository's activity. */
export async function readCommits(api: GithubApi, number: number, branch: string | null): Promise<PullCommit[]> {
  const path = `${api.repo}/pulls/${number}/commits?per_page=100`;
  const listed = await api.all<Schemas['commit']>(path, undefined, CONDITIONAL);
  const parents = new Map(listed.map((commit) => [commit.sha, commit.parents.map(({ sha }) => sha)]));
  const pushers = pushersOf(parents, branch === null ? [] : await readPushes(api, branch));
  return listed.map(({ sha, commit, author }) => ({
    sha,
    parents: parents.get(sha) ?? [],
    message: cleanText(commit.message),
    claimedAuthor: author?.login ?? null,
    pushedBy: pushers.get(sha) ?? null,
  }));
}

/** The last hundred, oldest first. */
async function readPushes(api: GithubApi, branch: string): Promise<Schemas['activity'][]> {
  const path = `${api.repo}/activity?ref=${encodeURIComponent(`refs/heads/${branch}`)}&per_page=100`;
  return (await api.get<Schemas['activity'][]>(path, CONDITIONAL).catch(ifAvailable))?.data.toReversed() ?? [];
}

/** A commit belongs to the first push that brought it to the branch. */
function pushersOf(parents: Map<string, string[]>, pushes: Schemas['activity'][]): Map<string, string | null> {
  const pushers = new Map<string, string | null>();
  const credit = (sha: string, login: string | null) => {
    if (pushers.has(sha) || !parents.has(sha)) return;
    pushers.set(sha, login);
    for (const parent of parents.get(sha) ?? []) credit(parent, login);
  };
  for (const { before, after, actor } of pushes) {
    // What was there already came with a push that the list lacks.
    credit(before, null);
    credit(after, actor?.login ?? null);
  }
  return pushers;
}
