import { dirname, join } from 'node:path';
import { isReal, remove } from '../files.js';
import type { Git } from './git.js';

/** A new commit, or else the paths that stood in its way. */
export type Combined = { commit: string; conflicts?: undefined } | { commit?: undefined; conflicts: string[] };

/**
 * A file that was committed against today's line-end rules or filters shows as changed in a fresh checkout, and git then
 * refuses to rebase or to replace it. Git does not mind one that is absent and assumed to be unchanged.
 */
async function hideFalseChanges(scratch: Git): Promise<void> {
  const paths = await scratch.lines(['ls-files', '-z', '--modified']);
  if (!paths.length) return;
  await scratch.run(['update-index', '--assume-unchanged', '-z', '--stdin'], { input: paths.join('\0') });
  // On a disk that does not tell case, a committed link can stand in the place of a folder, and lead out of the checkout.
  for (const path of paths.map((name) => join(scratch.folder, name)))
    if (await isReal(dirname(path))) await remove(path);
}

/** Runs a merge, rebase or cherry-pick from `start`. It signs nothing, since git would sign other people's commits too. */
async function combine(
  scratch: Git,
  start: string,
  [verb = '', ...rest]: string[],
  env?: Record<string, string>,
): Promise<Combined> {
  const args = [verb, '--no-gpg-sign', ...rest];
  await scratch.run(['checkout', '--quiet', '--force', '--detach', start]);
  await hideFalseChanges(scratch);
  const answer = await scratch.attempt(args, { env });
  if (answer.code === 0) return { commit: await scratch.run(['rev-parse', 'HEAD']) };
  const conflicts = await scratch.lines(['diff-files', '-z', '--name-only', '--diff-filter=U']);
  if (!conflicts.length) throw scratch.failure(args, answer);
  await scratch.run([verb, '--abort']);
  return { conflicts: [...new Set(conflicts)] };
}

/** Merges in a detached checkout, so no branch moves. With `date`, the same merge gives the same commit each time. */
export function merge(scratch: Git, into: string, commit: string, message: string, date?: string): Promise<Combined> {
  const args = ['merge', '--quiet', '--no-ff', '--no-edit', '--no-log', `--message=${message}`, commit];
  return combine(scratch, into, args, date ? { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date } : undefined);
}

/** Copies `from..tip` onto `onto`, in a detached checkout. */
export function rebase(scratch: Git, from: string, tip: string, onto: string): Promise<Combined> {
  return combine(scratch, tip, ['rebase', '--quiet', '--merge', '--no-fork-point', '--onto', onto, from]);
}

/** Copies the commits onto `onto`, in a detached checkout. */
export function cherryPick(scratch: Git, onto: string, commits: string[]): Promise<Combined> {
  return combine(scratch, onto, ['cherry-pick', '--keep-redundant-commits', '--allow-empty-message', ...commits]);
}

/** Merges `commit` into a detached checkout, and takes its side in a conflict. The result is only for comparisons. */
export async function mergeRegardless(scratch: Git, commit: string): Promise<string> {
  await scratch.attempt(['merge', '--quiet', '--no-ff', '--no-commit', '--strategy-option=theirs', commit]);
  await scratch.run(['add', '--update']);
  return scratch.run(['commit-tree', '-p', 'HEAD', '-m', 'For comparison', await scratch.run(['write-tree'])]);
}

/** Where the own commits of `tip` begin. That is later than its `base` once it has taken in more of `target`. */
export async function forkPoint(git: Git, base: string, tip: string, target: string): Promise<string> {
  const shared = await git.mergeBase(tip, target);
  return shared && ((await git.contains(shared, base)) || !(await git.contains(tip, base))) ? shared : base;
}

/** Whether `target` has the work of `base..tip`: those commits, a copy of each, or one commit that does the same. */
export async function isMerged(git: Git, base: string, tip: string, target: string): Promise<boolean> {
  if (await git.contains(target, tip)) return true;
  const isCopied = async (last: string) => {
    const marks = await git.lines(['cherry', target, last, base]);
    return marks.length > 0 && marks.every((mark) => mark.startsWith('-'));
  };
  // `git cherry` passes over merges, which can hold work of their own.
  if (!(await git.run(['rev-list', '--merges', '-1', `${base}..${tip}`])) && (await isCopied(tip))) return true;
  const env = { GIT_AUTHOR_DATE: '@1 +0000', GIT_COMMITTER_DATE: '@1 +0000' };
  return isCopied(await git.run(['commit-tree', '-p', base, '-m', 'Squashed', `${tip}^{tree}`], { env }));
}
