import type { CommitChecks, PullRequest } from './code-host.js';
import type { Comment } from './discussion.js';

/** Whether the head merges into the base without a conflict. A forge works that out some time after it is asked. */
export type Mergeability = 'clean' | 'conflicting' | 'unknown';

/**
 * Tells whether a pull request is worth reading again. The base's tip and the mergeability are not part of the
 * fingerprint, so that one push to a base need not cost a whole read of every pull request on it.
 */
export interface PullSummary {
  /**
   * Opaque. It changes with the state, the head, the base's name, a comment, a submitted review, a thread, a check's
   * result or the merge queue. It may also change once with no such cause, soon after one. A check that is restarted
   * and ends as before, between two reads, may not show.
   */
  fingerprint: string;
  /** The base branch's tip now. Null when the branch is gone. */
  baseSha: string | null;
  mergeability: Mergeability;
}

export interface PullCommit {
  sha: string;
  /** The first is the commit that the branch was at. */
  parents: string[];
  message: string;
  /** The account that the commit names. Anyone can name anyone, so this is no evidence. */
  claimedAuthor: string | null;
  /** The account that the forge saw push it. Null when it cannot say: for a fork, or for a moment after a push. */
  pushedBy: string | null;
}

export interface ChangedFile {
  path: string;
  /** Against the base, so `modified`, `removed` and `renamed` mean that the base has the file. */
  status: 'added' | 'modified' | 'removed' | 'renamed';
  previousPath: string | null;
  additions: number;
  deletions: number;
  /** The hunks of a unified diff. Null for a binary file, or when they are too long. */
  patch: string | null;
}

export interface Review extends Comment {
  verdict: 'approved' | 'changes-requested' | 'commented' | 'dismissed';
  /** The head that was reviewed. Null when the forge no longer has that commit. */
  commitSha: string | null;
}

export interface ReviewThread {
  id: string;
  path: string;
  /** In the present head, or where it was written if the thread is outdated. Null for a comment on the whole file. */
  line: number | null;
  /** The part of the diff that the thread began on, ending with that line. */
  hunk: string;
  isResolved: boolean;
  /** Its line has changed since. This says nothing of whether it is resolved. */
  isOutdated: boolean;
  /** Oldest first, and never empty. */
  comments: (Comment & { reviewId: string | null })[];
}

export interface MergeQueueState {
  isQueued: boolean;
  /** The last time that the pull request left the queue unmerged. */
  lastRemoval: { reason: string; at: Date } | null;
}

/**
 * A whole pull request. Its commits, files, checks and `behindBy` all describe `headSha`. Whatever changes during the
 * read is either in the snapshot or changes the next fingerprint. Nothing of an unsubmitted review is included.
 */
export interface PullSnapshot extends PullRequest, PullSummary {
  title: string;
  labels: string[];
  isDraft: boolean;

  baseBranch: string;
  headBranch: string;
  /** The head branch's tip now. `headSha` lags behind it after a push, and mergeability is then `unknown`. */
  headTip: string | null;
  isFork: boolean;
  /** False when the branch is gone, or is in a fork whose owner does not let maintainers push. */
  mayPush: boolean;
  /** How many commits the base has that the head lacks. Zero once the pull request is merged or closed. */
  behindBy: number;

  /** Oldest first. */
  commits: PullCommit[];
  files: ChangedFile[];
  /** The forge lists only some of the commits or files, so what is absent from those lists proves nothing. */
  isTruncated: boolean;

  checks: CommitChecks;
  /** The names of the checks that the base's protection demands. */
  requiredChecks: string[];
  /** The required checks that have not appeared on the head. */
  missingChecks: string[];

  /** Oldest first, dated by their submission. One that only carries a reply of ours is left out. */
  reviews: Review[];
  /** Logins, and teams as `owner/team`. A reviewer leaves this list by submitting a review. */
  requestedReviewers: string[];
  threads: ReviewThread[];
  /** The conversation, oldest first. */
  comments: Comment[];

  /** The base's protection demands approvals that the pull request does not have. */
  lacksApprovals: boolean;
  /** The base's protection demands that the head contain its tip. A forge may reveal that only once nothing else blocks. */
  mustBeUpToDate: boolean;
  /** Null when the base has no merge queue. */
  mergeQueue: MergeQueueState | null;
  /** Set only when the pull request is merged. `sha` is the commit that the merge left at the base's tip. */
  merge: { sha: string | null; by: string | null; at: Date } | null;
}
