import { ApiError } from './api-error.js';
import type { GithubPull } from './pull.js';

export type MergeMethod = 'merge' | 'squash' | 'rebase';

/** The committer of what GitHub itself commits. */
const WEB_FLOW = 'web-flow';

/** Makes the commits that merging onto `onto` would add, and returns the last. Undefined on a conflict. */
export function commitMerge(pull: GithubPull, onto: string, method: MergeMethod, by: string): string | undefined {
  const { repo, number, headSha, title } = pull;
  const { git } = repo;
  const tree = git.mergedTree(onto, headSha);
  if (!tree) return undefined;
  if (method === 'squash')
    return git.add({
      tree,
      parents: [onto],
      message: `${title} (#${number})`,
      author: pull.author,
      committer: WEB_FLOW,
    });
  if (method === 'merge') {
    const message = `Merge pull request #${number} from ${repo.owner}/${pull.head}\n\n${title}`;
    return git.add({ tree, parents: [onto, headSha], message, author: by, committer: WEB_FLOW });
  }
  let tip = onto;
  for (const { sha, parents, message, author } of git.between(onto, headSha)) {
    if (parents.length > 1) continue;
    const replayed = git.mergedTree(tip, sha, parents[0]);
    if (!replayed) return undefined;
    tip = git.add({ tree: replayed, parents: [tip], message, author, committer: by });
  }
  return tip;
}

/** Merges the base into the head branch. */
export function updateBranch(pull: GithubPull, by: string): void {
  const { repo, headSha, baseSha } = pull;
  const { git } = repo;
  if (!git.between(headSha, baseSha).length) throw new ApiError(422, 'There are no new commits on the base branch.');
  const tree = git.mergedTree(headSha, baseSha);
  if (!tree) throw new ApiError(422, 'merge conflict between base and head');
  const message = `Merge branch '${pull.base}' into ${pull.head}`;
  git.setBranch(
    pull.branch,
    git.add({ tree, parents: [headSha, baseSha], message, author: by, committer: WEB_FLOW }),
    by,
  );
}

/** Opens a pull request that undoes a merged one. */
export function openRevert(pull: GithubPull, text: { title?: string; body?: string }, by: string): GithubPull {
  const { repo, merged, baseSha, base } = pull;
  const { git } = repo;
  const tree = merged && git.mergedTree(baseSha, merged.onto, merged.sha);
  if (!tree) throw new ApiError(422, 'This pull request could not be reverted automatically.');
  const { title = `Revert "${pull.title}"`, body } = text;
  const name = `revert-${pull.number}-${pull.head}`;
  const head = git.tip(name) ? `${name}-${repo.world.nextId()}` : name;
  git.setBranch(head, git.add({ tree, parents: [baseSha], message: title, author: by, committer: WEB_FLOW }), by);
  return repo.openPull({ title, body, head, base, by });
}
