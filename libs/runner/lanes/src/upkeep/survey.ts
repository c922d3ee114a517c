import { existsSync } from 'node:fs';
import { Folders } from '../folders.js';
import { isMerged } from '../git/history.js';
import { BASES } from '../git/refs.js';
import { lastKnownBase } from '../git/remote.js';
import { Repository } from '../git/repository.js';
import { Lane } from '../own-repository/lane.js';
import { describeUncommitted } from '../own-repository/state.js';
import type { RepositoryConfig } from '../repository-config.js';

export interface LaneSummary {
  repository: string;
  key: string;
  branch: string;
  /** Null when this data folder has no lane of it. */
  path: string | null;
  commit: string;
  commitsAhead: number;
  /** The lane holds something that the branch does not, or cannot be read. */
  uncommitted: boolean;
  /** It has commits, and the base as last fetched has their work. */
  merged: boolean;
  /** A `.keep` file beside it tells the clean-up to leave it. */
  kept: boolean;
}

export async function keysIn({ git }: Repository): Promise<string[]> {
  // `*` does not match a slash, which leaves out the integration branches.
  return git.lines(['for-each-ref', '--format=%(refname:lstrip=3)', `${BASES}*`]);
}

/** Undefined when the clone has no such branch of ours. */
export async function surveyBranch(repository: Repository, key: string) {
  const { git } = repository;
  const { tip: commit, base } = (await repository.findBranch(key)) ?? {};
  if (!commit || !base) return undefined;
  const commitsAhead = Number(await git.run(['rev-list', '--count', `${base}..${commit}`]));
  const target = commitsAhead > 0 && (await lastKnownBase(repository));
  return { commit, commitsAhead, merged: !!target && target !== base && (await isMerged(git, base, commit, target)) };
}

/** Whether the folder holds something that the branch at `tip` does not, or cannot be read. */
export async function holdsUncommitted(lane: Lane, tip: string): Promise<boolean> {
  if (!existsSync(lane.folder) || (await lane.isHalfMade())) return false;
  const own = (await lane.worktreeRecord()) ? tip : await lane.agreed();
  try {
    // The files of a lane that was half moved are nobody's work, but its stash and its other branches are.
    if (!(await lane.isHalfMoved()) && (!own || describeUncommitted(await lane.state(), lane.branch, own))) return true;
    return (await lane.stashAndOtherBranches()).length > 0;
  } catch {
    return true;
  }
}

/** Asks no remote, and needs no runner. */
export async function listLanes(dataDir: string, config: RepositoryConfig): Promise<LaneSummary[]> {
  const [repository, folders] = [await Repository.open(config), new Folders(dataDir)];
  const lanes: LaneSummary[] = [];
  for (const key of await keysIn(repository)) {
    const [lane, found] = [await Lane.of(repository, folders, key), await surveyBranch(repository, key)];
    if (!found) continue;
    const path = (await lane.isHere()) ? lane.folder : null;
    const [uncommitted, kept] = [await holdsUncommitted(lane, found.commit), await lane.isKept()];
    lanes.push({ repository: repository.name, key, branch: lane.branch, path, ...found, uncommitted, kept });
  }
  return lanes;
}
