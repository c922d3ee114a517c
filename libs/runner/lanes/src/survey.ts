import { existsSync } from 'node:fs';
import { Folders } from './folders.js';
import { isMerged } from './git/history.js';
import { BASES, branchOf, refs } from './git/refs.js';
import { lastKnownBase } from './git/remote.js';
import { Repository } from './git/repository.js';
import { Lane } from './own-repository/lane.js';
import { looseEnds } from './own-repository/state.js';
import type { RepositoryConfig } from './repository-config.js';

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

export async function summarize(repository: Repository, lane: Lane, key: string) {
  const { git } = repository;
  const { tip, base } = (await repository.findBranch(key)) ?? {};
  if (!tip || !base) return undefined;
  const { folder } = lane;
  const isUnfinished = (await lane.whoLeftUnfinished()) !== undefined;
  const own = (await lane.worktreeRecord()) ? tip : await lane.agreed();
  const isHere = isUnfinished || existsSync(folder) || own !== undefined;
  const hasLooseEnds = async () =>
    !own || looseEnds(await lane.state(), lane.branch, own) !== undefined || (await lane.hasWorkAside());
  const commitsAhead = Number(await git.run(['rev-list', '--count', `${base}..${tip}`]));
  const target = commitsAhead > 0 && (await lastKnownBase(repository));
  const summary: LaneSummary = {
    ...{ repository: repository.name, key, branch: branchOf(key), path: isHere ? folder : null },
    ...{ commit: tip, commitsAhead },
    uncommitted: !isUnfinished && existsSync(folder) && (await hasLooseEnds().catch(() => true)),
    merged: !!target && target !== base && (await isMerged(git, base, tip, target)),
    kept: !isUnfinished && (await lane.isKept()),
  };
  const isCheckedOut = (await repository.worktrees()).some(
    ({ path, branch }) => path !== folder && branch === refs.branch(key),
  );
  const isHeldByUser = isCheckedOut || summary.kept;
  return { summary, isHeldByUser };
}

/** Asks no remote, and needs no runner. */
export async function listLanes(dataDir: string, config: RepositoryConfig): Promise<LaneSummary[]> {
  const [repository, folders] = [await Repository.open(config), new Folders(dataDir)];
  const lanes = [];
  for (const key of await keysIn(repository))
    lanes.push(await summarize(repository, await Lane.of(repository, folders, key), key));
  return lanes.flatMap((lane) => lane?.summary ?? []);
}
