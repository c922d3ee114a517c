import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { LaneError } from '../errors.js';
import type { Git } from '../git/git.js';
import { listed } from '../words.js';

export interface LaneState {
  /** Changed, staged or new, and not ignored. */
  uncommitted: string[];
  head: string | undefined;
  /** Undefined when it is detached. */
  branch: string | undefined;
  /** Such as `rebase`, when one has stopped half way. */
  operation: string | undefined;
}

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
};

/** Without `--ignore-submodules=dirty`, git would start itself in each nested repository, under that one's config. */
const STATUS = ['status', '-z', '--porcelain=v2', '--branch', '--no-renames', '--ignore-submodules=dirty'];

/** A named pipe in the place of a `.gitignore` makes git wait. */
const STATUS_MS = 5 * 60_000;

/** The submodules in the index. Throws for a path that leads out of the folder, which git itself does not check. */
async function submodulesIn(git: Git): Promise<string[]> {
  const entries = await git.lines(['ls-files', '-z', '--stage']);
  const pathOf = (entry: string) => entry.slice(entry.indexOf('\t') + 1);
  if (entries.some((entry) => /^\/|(^|\/)(\.\.|\.git)(\/|$)/i.test(pathOf(entry))))
    throw new LaneError('Its index names a file outside its folder.');
  return entries.filter((entry) => entry.startsWith('160000 ')).map(pathOf);
}

/** `hasChanges` is asked about each submodule, by its path. */
export async function stateOf(
  git: Git,
  gitFolder: string,
  hasChanges: (submodule: string) => Promise<boolean>,
): Promise<LaneState> {
  const submodules = await submodulesIn(git);
  const entries = await git.lines([...STATUS, '--untracked-files=normal'], { timeoutMs: STATUS_MS });
  const header = (name: string) => {
    const value = entries.find((entry) => entry.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value === '(detached)' || value === '(initial)' ? undefined : value;
  };
  const uncommitted = entries.flatMap((entry) => /^(?:1(?: \S+){7}|u(?: \S+){9}|\?) (.+)/s.exec(entry)?.[1] ?? []);
  for (const path of submodules) if (!uncommitted.includes(path) && (await hasChanges(path))) uncommitted.push(path);
  return {
    uncommitted,
    head: header('oid'),
    branch: header('head'),
    operation: Object.entries(OPERATIONS).find(([file]) => existsSync(join(gitFolder, file)))?.[1],
  };
}

/** What the lane holds that the branch at `tip` does not, in words that tell an agent what to do. */
export function looseEnds(state: LaneState, branch: string, tip: string) {
  if (state.operation) return `A ${state.operation} is unfinished. Finish or abort it.`;
  if (state.head !== tip && state.branch === branch) return `The lane is not at ${tip}, the last commit of ${branch}.`;
  if (state.head !== tip)
    return `The lane is on ${state.branch ?? 'a detached HEAD'}. Put the work on ${branch}, and check that out.`;
  if (state.uncommitted.length) return `These are not committed: ${listed(state.uncommitted)}. Commit or remove them.`;
  return undefined;
}
