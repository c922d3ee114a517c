import type { CodeHost, Discussions, Forge, ForgeHints, RateLimitedClient } from '#sources/port';

/** `ada` and `bob` may push, and `eve` may only read. `parallax` is the account that the product acts as. */
export type Person = 'ada' | 'bob' | 'eve' | 'parallax';

/** Text by path. Null removes the file. */
export type Files = Record<string, string | null>;

export interface DriverReview {
  by: Person;
  verdict: 'approved' | 'changes-requested' | 'commented';
  body?: string;
  comments?: { path: string; line: number; body: string }[];
}

/** Judges one commit, whose files it can read. */
export type CiJob = (commit: {
  branch: string;
  read(path: string): Promise<string | undefined>;
}) => Promise<'passed' | 'skipped' | { failure: string }>;

export interface Ci {
  /** The latest result of that job on the commit. */
  resultOf(sha: string, job: string): Promise<'pending' | 'passed' | 'failed' | undefined>;
  /** Present where the forge gives Parallax no way to run a job again. */
  runAgain?(sha: string, job: string): Promise<void>;
}

/**
 * One new repository on a forge, with a branch `main`, and the people and the CI around it. Nothing here goes through
 * Parallax. When a promise resolves the forge has taken the act, though it may need a moment to show all that follows.
 */
export interface ForgeDriver {
  /** A project's entry for the config file, with a token of `parallax` that may do all that following needs. */
  project: object;
  /** What a runner clones and pushes to, as `parallax`. */
  remote: string;
  /** Its adapter, sending every request through `client`. */
  connect(client: RateLimitedClient): { code: CodeHost; forge: Forge; discussions: Discussions };
  /** The key that the adapter gives the item of this number. */
  keyOf(number: number): string;

  /** Commits on the branch, which starts from `from` or else `main` if it is new. Returns the commit. */
  push(branch: string, files: Files, who: { by: Person; author?: Person; from?: string }): Promise<string>;
  fileAt(branch: string, path: string): Promise<string | undefined>;
  protect(branch: string, demands: { checks?: string[]; approvals?: number; upToDate?: boolean }): Promise<void>;

  openIssue(issue: { title: string; body?: string; labels?: string[]; by: Person }): Promise<number>;
  /** Opens a pull request into `main` from a new branch in a fork. */
  openFromFork(pull: { files: Files; by: Person; maintainersMayPush: boolean }): Promise<number>;
  comment(number: number, body: string, by: Person): Promise<void>;
  /** The item's conversation as it is stored, hidden marks included. */
  comments(number: number): Promise<{ author: string; body: string }[]>;
  /** Uploads an image to an item, and returns the address to write in its comments. */
  attach(number: number, image: Buffer): Promise<string>;
  /** The comments on lines of a pull request, with their replies. */
  lineComments(number: number): Promise<{ author: string; path: string; body: string }[]>;
  /** Only a pull request has a head. */
  stateOf(number: number): Promise<{ state: 'open' | 'closed' | 'merged'; headSha?: string }>;
  addLabel(number: number, label: string, by: Person): Promise<void>;
  removeLabel(number: number, label: string, by: Person): Promise<void>;
  close(number: number, by: Person): Promise<void>;

  /** Begins a review that only its author can see. */
  draftReview(number: number, review: DriverReview): Promise<{ submit(): Promise<void> }>;
  /** Replies in the first thread on that file. */
  reply(number: number, path: string, body: string, by: Person): Promise<void>;
  /** Resolves the first thread on that file. Absent where only a browser can. */
  resolve?(number: number, path: string, by: Person): Promise<void>;

  /** CI reports on a commit. `checkLog` must be able to give `log`, one short line, back. */
  check(sha: string, check: { name: string; status: 'pending' | 'passed' | 'failed'; log?: string }): Promise<void>;
  /** From now on, these jobs run on each new tip of a branch. */
  startCi(jobs: Record<string, CiJob>): Promise<Ci>;

  /** Returns once the forge has nothing more to work out from what has happened, and its clock has moved on. */
  settle(): Promise<void>;
  /** What the adapter reads from each webhook delivery since the last call. */
  takeHints(): Promise<ForgeHints[]>;
  dispose(): Promise<void>;
}
