import { includesName } from '#rules';
import type { PullCommit } from '#sources/port';
import { allCommentsOf } from './feedback.js';
import type { Observation } from './situation.js';

function containedIn(heads: readonly string[], commits: readonly PullCommit[]): Set<string> {
  const parents = new Map(commits.map(({ sha, parents }) => [sha, parents]));
  const found = new Set(heads);
  // A Set's iterator visits what is added meanwhile.
  for (const sha of found) for (const parent of parents.get(sha) ?? []) found.add(parent);
  return found;
}

/** Whether the account may push: a trusted person, the agent, or one that Parallax or its runner acts as. */
export function mayPush(seen: Observation, login: string): boolean {
  const { pull, memory, trusted, agentLogin } = seen;
  const runners = pull.commits.flatMap(({ sha, pushedBy }) => (memory.ownHeads.includes(sha) && pushedBy) || []);
  const ours = allCommentsOf(seen).flatMap(({ ownKey, author }) => (ownKey ? author : []));
  return includesName([...trusted, ...runners, ...ours, agentLogin ?? ''].filter(Boolean), login);
}

/** Every commit that nobody trusted answers for, wherever it is in the branch. A null `by` is an unknown pusher. */
export function foreignCommits(seen: Observation): { sha: string; by: string | null }[] {
  const { pull, memory } = seen;
  const vouched = containedIn(memory.vouchedHeads, pull.commits);
  const own = containedIn(memory.ownHeads, pull.commits);
  // A list that is cut short may lack the head, and then says nothing of who pushed it.
  const isHeadListed = !pull.isTruncated || pull.commits.some(({ sha }) => sha === pull.headSha);
  const commits = isHeadListed ? pull.commits : [{ sha: pull.headSha, pushedBy: null }];
  return commits.flatMap(({ sha, pushedBy }) => {
    const by = pushedBy ?? (pull.isFork ? pull.author : null);
    // A round may have taken a stranger's commit in, so its push answers only for commits whose pusher is unknown.
    const isCleared = vouched.has(sha) || (by ? mayPush(seen, by) : own.has(sha));
    return isCleared ? [] : { sha, by };
  });
}
