import type { LaneOrder } from '#rules';
import type { RunContext } from '#runner/executors';
import type { Leader } from '#runner/processes';
import type { Folders } from './folders.js';
import type { Git } from './git/git.js';
import type { Repository } from './git/repository.js';

/** What every step of a run in a lane needs. */
export interface Job {
  run: RunContext;
  order: LaneOrder;
  repository: Repository;
  folders: Folders;
  /** Aborts at a cancel and at shutdown. */
  signal: AbortSignal;
  /** Resolves once a later runner could find this process. */
  noteGate(leader: Leader): Promise<void>;
}

/** Gives the work a path that does not exist yet, and removes it afterwards. */
export async function withFolder<T>(
  { folders, repository, run }: Job,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = folders.newCheckout(run.request.runId);
  try {
    return await work(folder);
  } finally {
    // What cannot be removed now is tried again by the clean-up.
    await folders.removeCheckout(repository, folder).catch(() => undefined);
  }
}

/** Gives the work a temporary checkout with its own `.git`, where `setup` and gates can run. */
export function withCheckout<T>(job: Job, commit: string, work: (checkout: { folder: string }) => Promise<T>) {
  return withFolder(job, async (folder) => {
    await job.folders.checkOut(job.repository, commit, folder);
    return work({ folder });
  });
}

/** Gives the work a temporary worktree of the clone. Only the runner's git may run there. */
export function withScratch<T>(job: Job, commit: string, work: (git: Git) => Promise<T>) {
  return withFolder(job, async (folder) => work(await job.repository.addWorktree(folder, commit)));
}
