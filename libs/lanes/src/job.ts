import type { RunContext } from '#executors';
import type { Leader } from '#processes';
import type { LaneOrder } from '#rules';
import type { Folders } from './folders.js';
import type { Git } from './git/git.js';
import type { Repository } from './git/repository.js';

/** One run's dealings with its repository. */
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

export function withCheckout<T>({ folders, repository, run }: Job, commit: string, work: (git: Git) => Promise<T>) {
  return folders.withCheckout(repository, commit, run.request.runId, work);
}
