export interface PullRequest {
  number: number;
  url: string;
  headSha: string;
  author: string;
  /** Its description, as Markdown. */
  body: string;
  state: 'open' | 'merged' | 'closed';
  updatedAt: Date;
}

export interface CommitCheck {
  /** Opaque. It names one attempt, so a check that is restarted gets another. */
  id: string;
  name: string;
  /** A check that was restarted is `pending`, whatever it said before. */
  status: 'pending' | 'passed' | 'failed';
  /** A cancelled check says nothing of the commit, so it stays `pending` until a later run replaces it. */
  isCancelled: boolean;
  /** It is of a kind that `Forge.rerunCheck` can restart. */
  canRerun: boolean;
  /** The check's own summary and URL. */
  detail: string;
  startedAt: Date;
}

export interface CommitChecks {
  /** Checks that a later run has replaced are left out. */
  checks: CommitCheck[];
  /** Why a kind of check could not be read, a sentence for each. */
  unreadable: string[];
  /** Set when only Actions' runs and statuses could be read: what the host's own summary says of any other checks. */
  others?: 'passing' | 'not-passing' | 'computing' | 'unknown';
}

export interface NewPullRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
  isDraft?: boolean | undefined;
  labels?: readonly string[] | undefined;
  /** Logins, and teams as `owner/team`. One that cannot be asked is passed over. */
  reviewers?: readonly string[] | undefined;
}

/** A project's repository, for checking what an agent says of it. Failures are `TrackerError`s. */
export interface CodeHost {
  /** Null when there is none. A lost permission throws, so it is never mistaken for a lie. */
  pullRequest(number: number): Promise<PullRequest | null>;

  /** Whether this `owner/repo` leads to the repository now, as a former name does until another repository takes it. */
  answersTo(slug: string): Promise<boolean>;

  hasCommit(sha: string): Promise<boolean>;

  /** False when the repository has pull requests turned off. */
  hasPullRequests(): Promise<boolean>;

  defaultBranch(): Promise<string>;

  checksOn(pull: Pick<PullRequest, 'number' | 'headSha'>): Promise<CommitChecks>;

  /**
   * Safe to repeat: the branch's open pull request is returned, if it has one. That one gets only the labels and
   * reviewers that it has never had, so a repeat undoes nothing that a person did.
   */
  openPullRequest(wanted: NewPullRequest): Promise<PullRequest>;
}
