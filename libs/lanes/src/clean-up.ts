import type { Folders } from './folders.js';
import { refs } from './git/refs.js';
import type { Repository } from './git/repository.js';
import { Lane } from './own-repository/lane.js';
import { summarize } from './survey.js';

/** Removes a lane that holds nothing, or nothing that the base lacks. The caller has the lane's turn. */
export async function removeIfSpent(repository: Repository, folders: Folders, key: string): Promise<boolean> {
  const lane = await Lane.of(repository, folders, key);
  // A person may have committed there. What cannot be collected counts as uncommitted.
  if ((await lane.whoLeftUnfinished()) === undefined) await lane.collect().catch(() => undefined);
  const found = await summarize(repository, lane, key);
  if (!found || found.isHeldByUser) return false;
  const { path, commit, commitsAhead, uncommitted, merged } = found.summary;
  // Without a folder here, it may be that of another runner on this clone.
  if (!path || uncommitted || (commitsAhead > 0 && !merged)) return false;
  await lane.whileUnfinished('', async () => {
    await lane.remove();
    await repository.updateRefs(
      `delete ${refs.branch(key)} ${commit}`,
      `delete ${refs.base(key)}`,
      // A card that depends on this one still names the commit, which a squash leaves on no branch.
      ...(merged ? [`update ${refs.retired(key)} ${commit}`] : []),
    );
  });
  return true;
}
