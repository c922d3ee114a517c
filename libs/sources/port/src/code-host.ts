export interface PullRequest {
  number: number;
  url: string;
  headSha: string;
  author: string;
  state: 'open' | 'merged' | 'closed';
  updatedAt: Date;
}

export interface CommitCheck {
  name: string;
  status: 'pending' | 'passed' | 'failed';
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

  checksOn(pull: Pick<PullRequest, 'number' | 'headSha'>): Promise<CommitChecks>;

  /** Safe to repeat: the branch's open pull request is returned, if it has one. */
  openPullRequest(wanted: NewPullRequest): Promise<PullRequest>;
}
