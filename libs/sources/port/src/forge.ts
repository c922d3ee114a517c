import type { CommitCheck, CommitChecks, PullRequest } from './code-host.js';
import type { PullSnapshot, PullSummary } from './pull-snapshot.js';
import type { MissingPermission } from './tracker.js';

/** The most characters of a check's log that are returned. */
export const MAX_LOG_LENGTH = 100_000;

export interface CheckLog {
  /** Plain text. CI prints whatever the code under test prints, so it is as untrusted as that code. */
  text: string;
  /** The text is only the end of a longer one. */
  isCut: boolean;
}

/** A comment that Parallax can find again. It is read back with `ownKey` set to `key`, which must hold no white space. */
export interface KeyedComment {
  key: string;
  markdown: string;
}

/** A pull request at the head that was judged. */
export interface PinnedPull {
  number: number;
  headSha: string;
}

export type MergeMethod = 'merge' | 'squash' | 'rebase';

export interface WantedMerge extends PinnedPull {
  baseBranch: string;
  /** Used if the repository allows it. Otherwise the first allowed of merge, squash and rebase is. A queue has its own. */
  method?: MergeMethod | undefined;
}

/** The forge will not do it until something changes. `reason` is a sentence for a person. */
export interface Refused {
  outcome: 'refused';
  reason: string;
}

export type MergeResult =
  | { outcome: 'merged'; sha: string | null }
  /** It is in the merge queue, which may still drop it. Only a snapshot shows that it has merged. */
  | { outcome: 'queued' }
  /** The head or the base's name is not the one that was judged, whether or not somebody has merged it since. */
  | { outcome: 'head-moved' }
  /** The forge is still working out whether it can merge. Ask again shortly. */
  | { outcome: 'undecided' }
  /** It is not mergeable: closed, a draft, in conflict, held by the base's protection, or beyond the credential. */
  | Refused;

/** `started` may take a moment to show. The new head is a merge commit whose first parent is the pinned head. */
export type UpdateResult = { outcome: 'started' | 'up-to-date' | 'head-moved' | 'conflict' } | Refused;

/** `busy` means that checks which run together with it have not ended. Ask again when they have. */
export type RerunResult = { outcome: 'started' | 'busy' } | Refused;

/** Reads of a repository's pull requests. An outage or a lost permission throws, so it never looks like an absence. */
export interface ForgeReads {
  /** Cheap enough to call for hundreds of pull requests at every poll. One that does not exist is left out. */
  summaries(numbers: readonly number[]): Promise<Map<number, PullSummary>>;

  /** Null when there is no such pull request. It takes several requests, so call it when a summary has changed. */
  snapshot(number: number): Promise<PullSnapshot | null>;

  /** Null when there is no such branch. */
  branchTip(branch: string): Promise<string | null>;

  /** The checks of any commit, such as a base's tip. Cheap while they stay as they are. */
  checksOf(sha: string): Promise<CommitChecks>;

  /** The log of the steps that failed. Where there is none to be had, the check's own output, or else its `detail`. */
  checkLog(check: Pick<CommitCheck, 'id' | 'detail'>): Promise<CheckLog>;

  /** The numbers of the open pull requests whose base is this branch. */
  pullsInto(branch: string): Promise<number[]>;

  /** What the credential lacks for following pull requests, and for merging them if `merges`. It changes nothing. */
  missingPermissions(use: { merges: boolean }): Promise<MissingPermission[]>;
}

/** Every write is safe to repeat after a lost reply. A forge leaves out the optional ones that it cannot do. */
export interface ForgeWrites {
  /** Posts once for each key. Does nothing when the thread is gone. */
  replyToThread(number: number, threadId: string, reply: KeyedComment, signal?: AbortSignal): Promise<void>;

  /** Does nothing when the thread is gone. */
  resolveThread?(number: number, threadId: string, signal?: AbortSignal): Promise<void>;

  /** Takes logins, and teams as `owner/team`. Returns those that cannot be asked, such as the author. The rest are asked. */
  requestReviewers(number: number, reviewers: readonly string[], signal?: AbortSignal): Promise<{ refused: string[] }>;

  /** Creates our comment with this key, or edits it if its text differs. Somebody else's copy of it is never touched. */
  setComment(number: number, comment: KeyedComment, signal?: AbortSignal): Promise<void>;

  /** Changes only the fields that are given. A new `base` retargets the pull request. */
  edit(number: number, fields: { title?: string; body?: string; base?: string }, signal?: AbortSignal): Promise<void>;

  /** Takes the pull request out of draft. */
  markReady(number: number, signal?: AbortSignal): Promise<void>;

  /**
   * Runs a check with `canRerun` again, at most once for each id. It may restart the failed checks beside it too. The
   * old result can show for a moment, so read snapshots until the check has another id.
   */
  rerunCheck?(check: Pick<CommitCheck, 'id'>, signal?: AbortSignal): Promise<RerunResult>;

  /** Merges the base into the head branch, never by force. A repeat finds that the head has moved. */
  updateBranch(pull: PinnedPull, signal?: AbortSignal): Promise<UpdateResult>;

  /** Never merges another head, and never uses an administrator's right to pass over the base's protection. */
  merge(wanted: WantedMerge, signal?: AbortSignal): Promise<MergeResult>;

  /** Takes the pull request out of the merge queue, if it is there. */
  leaveMergeQueue?(number: number, signal?: AbortSignal): Promise<void>;

  /**
   * Deletes the branch if its tip was just read to be `sha`. It is `in-use` while it is the default branch, or the head
   * or base of an open pull request, since the forge would close that one. A branch that is gone counts as `deleted`.
   */
  deleteBranch(branch: string, sha: string, signal?: AbortSignal): Promise<'deleted' | 'moved' | 'in-use'>;

  /** Opens one pull request that undoes a merged one. Throws a permanent error when the undoing conflicts. */
  openRevert?(number: number, text: { title: string; body: string }, signal?: AbortSignal): Promise<PullRequest>;
}

/** What following a pull request to its merge needs of the place that hosts it. Failures are `TrackerError`s. */
export interface Forge extends ForgeReads, ForgeWrites {}

/** What a webhook delivery makes worth reading again. It is only a hint: nothing in it is to be believed. */
export interface ForgeHints {
  pulls: number[];
  /** Branches that moved or were deleted. Each may be a head or a base. */
  branches: string[];
  /** Commits whose checks changed. A delivery about a check need not name its pull requests. */
  commits: string[];
}
