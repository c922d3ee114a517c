import { join } from 'node:path';
import { stuckPolicyOf, type RunContext } from '#runner/executors';
import { endProcessesOf, type Leader } from '#runner/processes';
import { gitCallsOf } from '../git/git.js';
import type { Job } from '../job.js';
import { locksIn } from '../own-repository/disarm.js';
import { remove } from '../files.js';
import { Lane } from '../own-repository/lane.js';
import { readRecord } from '../preparation/record.js';

/** Ends the gates and git calls that an earlier runner left going for `runId`. False when shutdown came first. */
export async function endLeftovers(run: RunContext, runId: string, gate?: Leader): Promise<boolean> {
  const whenStuck = stuckPolicyOf(run);
  const endings = await Promise.all([
    endProcessesOf(runId, whenStuck, gate),
    endProcessesOf(gitCallsOf(runId), whenStuck),
  ]);
  return !endings.includes('stuck');
}

/** An agent that is resumed would find its own git's locks in its way. They are stale once its processes have ended. */
export async function clearLocksOfResumed(run: RunContext, folder: string): Promise<void> {
  const gitFolder = join(folder, '.git');
  if (!(await locksIn(gitFolder)).length || !(await endLeftovers(run, run.request.runId))) return;
  for (const lock of await locksIn(gitFolder)) await remove(lock);
}

/** Clears what a crash left half made. It comes first, since a worktree without a sound HEAD fails every fetch. */
export async function removeCrashLeftovers({ run, order, repository, folders }: Job): Promise<void> {
  const { runId } = run.request;
  const checkouts = await folders.checkoutsOf(runId);
  if (checkouts.length) await endLeftovers(run, runId);
  for (const checkout of checkouts) await folders.removeCheckout(repository, checkout);

  const lane = await Lane.of(repository, folders, order.key);
  const { running } = await readRecord(lane.folder);
  if (running) await endLeftovers(run, running.runId, running.leader);
  const earlierRun = await lane.whoLeftUnfinished();
  if (earlierRun) await endLeftovers(run, earlierRun);
  if (await lane.isHalfMade()) await repository.removeFolder(lane.folder);
}
