import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { readJson, remove, writePlain } from '../files.js';
import type { Folders } from '../folders.js';
import { refs } from '../git/refs.js';
import type { Repository } from '../git/repository.js';
import { keptMark, lastUsed, markUsed, usedMark } from '../marks.js';
import { Lane } from '../own-repository/lane.js';
import { holdsUncommitted, surveyBranch } from './survey.js';

const DAY_MS = 86_400_000;

/** Each pattern of refs, with the days that one is kept after its lane's branch has gone. */
const LIVES: [pattern: string, days: number][] = [
  [refs.dropped('*', '*'), 90],
  [refs.pushed('*'), 90],
  [refs.fetched('refs/pull/*'), 90],
  // A card that depends on another may still name these commits.
  [refs.retired('*'), 365],
  [refs.fetched(refs.branch('*')), 365],
];

/** Git does not date a ref, so the file records when the clean-up first found each one unused, at its present commit. */
export async function removeUnusedRefs(repository: Repository, folders: Folders, keysInUse: string[]): Promise<void> {
  const file = folders.unusedRefsFile(repository);
  const earlier = (await readJson(file, z.record(z.string(), z.number()))) ?? {};
  const unusedSince: typeof earlier = {};
  for (const [pattern, days] of LIVES) {
    for (const line of await repository.git.lines(['for-each-ref', '--format=%(refname) %(objectname)', pattern])) {
      // The fourth part of the name is the lane's key.
      if (keysInUse.includes(line.split(/[/ ]/)[3]!)) continue;
      const since = earlier[line] ?? Date.now();
      if (Date.now() - since > days * DAY_MS) await repository.updateRefs(`delete ${line}`);
      else unusedSince[line] = since;
    }
  }
  if (!isDeepStrictEqual(earlier, unusedSince)) await writePlain(file, JSON.stringify(unusedSince));
}

export const IDLE_DAYS = 14;

/** `removed` is the folder and the branch. `freed` is only the folder. */
export type Tidying = 'removed' | 'freed' | undefined;

/** A lane from before its use was recorded is counted from now. */
async function isIdle(folder: string): Promise<boolean> {
  const usedAt = (await lastUsed(folder)) ?? (await markUsed(folder));
  return Date.now() - usedAt > IDLE_DAYS * DAY_MS;
}

/** The commits that a lane made in a submodule may be nowhere else until its branch has been pushed. */
async function mayHoldSubmoduleCommits({ git }: Repository, key: string, commit: string): Promise<boolean> {
  if ((await git.commitOf(refs.pushed(key))) === commit) return false;
  const log = ['log', '--raw', '-m', '--format=', '--ignore-submodules=none'];
  const changes = await git.run([...log, `${refs.base(key)}..${commit}`, '--']);
  return /^:\d+ 160000 /m.test(changes);
}

/** Removes what is left of a lane whose folder and branch a person has deleted. */
async function forgetIfDropped(repository: Repository, lane: Lane, key: string): Promise<void> {
  if (existsSync(lane.folder) || !(await lane.agreed()) || (await repository.findBranch(key))) return;
  await repository.updateRefs(`delete ${refs.base(key)}`, `delete ${refs.pushed(key)}`);
  await repository.unpin(refs.about(key));
  for (const mark of [usedMark, keptMark]) await remove(mark(lane.folder));
  await lane.remove();
}

/**
 * Removes a lane that holds nothing, or nothing that the base lacks. Of a lane whose work is over or that has long been
 * idle, it removes only the folder, which the next run makes again from the branch. The caller has the lane's turn.
 */
export async function tidyLane(
  repository: Repository,
  folders: Folders,
  key: string,
  { isOver = false } = {},
): Promise<Tidying> {
  const lane = await Lane.of(repository, folders, key);
  const { folder } = lane;
  // A person may have committed there. What cannot be collected counts as uncommitted.
  if ((await lane.whoLeftUnfinished()) === undefined) await lane.collect().catch(() => undefined);
  const found = await surveyBranch(repository, key);
  if (!found) return void (await forgetIfDropped(repository, lane, key));
  const { commit, commitsAhead, merged } = found;
  const [isHere, isUnmerged] = [await lane.isHere(), commitsAhead > 0 && !merged];
  // Without a folder or a mark here, it may be that of another runner on this clone.
  if (!isHere && !existsSync(usedMark(folder))) return undefined;
  if (isUnmerged && !(isHere && ((await isIdle(folder)) || isOver))) return undefined;
  const isCheckedOut = (await repository.worktrees()).some(
    ({ path, branch }) => path !== folder && branch === lane.ref,
  );
  if (isCheckedOut || (await lane.isKept()) || (await holdsUncommitted(lane, commit))) return undefined;

  if (isUnmerged) {
    if (await mayHoldSubmoduleCommits(repository, key, commit)) return undefined;
    await lane.whileUnfinished('', () => lane.remove());
    return 'freed';
  }
  await lane.whileUnfinished('', async () => {
    await lane.remove();
    await remove(usedMark(folder));
    await repository.unpin(refs.about(key));
    await repository.updateRefs(
      `delete ${refs.branch(key)} ${commit}`,
      `delete ${refs.base(key)}`,
      // A card that depends on this one still names the commit, which a squash leaves on no branch.
      ...(merged ? [`update ${refs.retired(key)} ${commit}`] : []),
    );
  });
  return 'removed';
}
