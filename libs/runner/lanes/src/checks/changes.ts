import { truncate, type Evidence } from '#rules';
import type { Git } from '../git/git.js';
import type { Repository } from '../git/repository.js';

const MOST_COMMITS = 200;
const MOST_FILES = 500;
const PATCH_BYTES = 200 * 1024;
const SUBJECT_CHARACTERS = 2000;

export const DIFF = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv', '--no-color', '--ignore-submodules=none'];

/** What lies between two commits, read from the repository and not from the agent's folder. */
async function readChanges(git: Git, base: string, commit: string): Promise<Pick<Evidence, 'commits' | 'diff'>> {
  const patchArgs = [...DIFF, '--patch', '--find-renames', base, commit];
  const [log, stats, patch] = await Promise.all([
    git.lines(['log', '-z', '--topo-order', `-${MOST_COMMITS}`, '--format=%H %s', `${base}..${commit}`, '--']),
    git.run([...DIFF, '-z', '--numstat', '--find-renames', base, commit]),
    git.attempt(patchArgs, { cutAtBytes: PATCH_BYTES }),
  ]);
  if (patch.code !== 0) throw git.failure(patchArgs, patch);
  // A renamed file has an empty path, and then its old path and its new one.
  const files = [...stats.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?([^\0]+)\0/g)].map(
    ([, added, removed, path = '']) => {
      // A binary file has dashes.
      return { path, added: Number(added) || 0, removed: Number(removed) || 0 };
    },
  );
  return {
    commits: log.reverse().map((line) => {
      const [sha = '', ...words] = line.split(' ');
      return { sha, subject: truncate(words.join(' '), SUBJECT_CHARACTERS) };
    }),
    diff: {
      filesChanged: files.length,
      added: files.reduce((sum, { added }) => sum + added, 0),
      removed: files.reduce((sum, { removed }) => sum + removed, 0),
      files: files.slice(0, MOST_FILES),
      // At a line's end, since half a secret is no longer recognisable.
      patch: patch.isCut ? patch.stdout.slice(0, patch.stdout.lastIndexOf('\n') + 1) : patch.stdout,
      isCut: patch.isCut || files.length > MOST_FILES,
    },
  };
}

/** The evidence of a lane before anything has been checked or pushed. */
export async function evidenceOf(
  { git, name, clone }: Repository,
  lane: Pick<Evidence['lane'], 'branch' | 'baseBranch' | 'base' | 'commit'>,
): Promise<Evidence> {
  const { commits, diff } = await readChanges(git, lane.base, lane.commit);
  return {
    lane: { repository: name, ...clone, source: clone.source ?? null, ...lane, isPushed: false },
    commits,
    diff,
    checks: [],
    gates: [],
    claims: [],
  };
}
