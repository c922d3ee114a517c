import { join } from 'node:path';
import { LaneError } from '../errors.js';
import { digestOfStream, openPlain, remove } from '../files.js';
import type { Git } from '../git/git.js';
import { listed } from '../words.js';
import { operationIn } from './head.js';

/** A file's content and whether it can be run. Undefined unless it is a regular file. */
async function fingerprintOf(path: string): Promise<string | undefined> {
  const file = await openPlain(path);
  return file && `${(await file.stat()).mode & 0o100} ${await digestOfStream(file.createReadStream())}`;
}

const folded = (path: string) => path.normalize().toLowerCase();

/**
 * Those of the `modified` files in `folder` that are just as a checkout writes them. Git shows such a file as changed when
 * it was committed against today's line-end rules or filters, or when the disk lacks file modes or does not tell case.
 * `tracked` is every path in the index, and `scratch` is a folder that does not exist yet.
 */
async function filesAsCheckedOut(
  git: Git,
  { folder, scratch, modified, tracked }: { folder: string; scratch: string; modified: string[]; tracked: string[] },
): Promise<string[]> {
  // On a disk that does not tell case, the last of the files with one name is the one that stays.
  const names = new Set(modified.map(folded));
  const input = tracked.filter((path) => names.has(folded(path))).join('\0');
  try {
    const write = ['checkout-index', '--force', `--prefix=${scratch}/`, '-z', '--stdin'];
    await git.attempt(write, { input, env: { GIT_LFS_SKIP_SMUDGE: '1' } });
    const same: string[] = [];
    for (const path of modified) {
      const fresh = await fingerprintOf(join(scratch, path));
      if (fresh && fresh === (await fingerprintOf(join(folder, path)))) same.push(path);
    }
    return same;
  } finally {
    await remove(scratch);
  }
}

export interface LaneState {
  /** Changed, staged or new, and not ignored. A file that is just as a checkout writes it is not among them. */
  uncommitted: string[];
  head: string | undefined;
  /** Undefined when it is detached. */
  branch: string | undefined;
  /** Such as `rebase`, when one has stopped half way. */
  operation: string | undefined;
}

/** Without `--ignore-submodules=dirty`, git would start itself in each nested repository, under that one's config. */
const STATUS = ['status', '-z', '--porcelain=v2', '--branch', '--no-renames', '--ignore-submodules=dirty'];

/** A named pipe in the place of a `.gitignore` makes git wait. */
const STATUS_MS = 5 * 60_000;

/** Throws for a path that leads out of the folder, which git itself does not check. */
async function indexOf(git: Git): Promise<{ tracked: string[]; submodules: string[] }> {
  const entries = await git.lines(['ls-files', '-z', '--stage']);
  const pathOf = (entry: string) => entry.slice(entry.indexOf('\t') + 1);
  const tracked = entries.map(pathOf);
  if (tracked.some((path) => /^\/|(^|\/)(\.\.|\.git)(\/|$)/i.test(path)))
    throw new LaneError('Its index names a file outside its folder.');
  return { tracked, submodules: entries.filter((entry) => entry.startsWith('160000 ')).map(pathOf) };
}

/** `scratch` is a folder that does not exist yet. `hasChanges` is asked about each submodule, by its path. */
export async function stateOf(
  git: Git,
  { folder, gitFolder, scratch }: { folder: string; gitFolder: string; scratch: string },
  hasChanges: (submodule: string) => Promise<boolean>,
): Promise<LaneState> {
  const { tracked, submodules } = await indexOf(git);
  const entries = await git.lines([...STATUS, '--untracked-files=normal'], { timeoutMs: STATUS_MS });
  const header = (name: string) => {
    const value = entries.find((entry) => entry.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value === '(detached)' || value === '(initial)' ? undefined : value;
  };
  const pathsIn = (pattern: RegExp) => entries.flatMap((entry) => pattern.exec(entry)?.[1] ?? []);
  const modified = pathsIn(/^1 \.M N(?:\S+ ){6}(.+)/s);
  const untouched = new Set(
    modified.length ? await filesAsCheckedOut(git, { folder, scratch, modified, tracked }) : [],
  );
  const uncommitted = pathsIn(/^(?:1(?: \S+){7}|u(?: \S+){9}|\?) (.+)/s).filter((path) => !untouched.has(path));
  for (const path of submodules) if (!uncommitted.includes(path) && (await hasChanges(path))) uncommitted.push(path);
  return {
    uncommitted,
    head: header('oid'),
    branch: header('head'),
    operation: operationIn(gitFolder),
  };
}

/** What the lane holds that the branch at `tip` does not, in words that tell an agent what to do. */
export function describeUncommitted(state: LaneState, branch: string, tip: string) {
  if (state.operation) return `A ${state.operation} is unfinished. Finish or abort it.`;
  if (state.head !== tip && state.branch === branch) return `The lane is not at ${tip}, the last commit of ${branch}.`;
  if (state.head !== tip)
    return `The lane is on ${state.branch ?? 'a detached HEAD'}. Put the work on ${branch}, and check that out.`;
  if (state.uncommitted.length) return `These are not committed: ${listed(state.uncommitted)}. Commit or remove them.`;
  return undefined;
}
