import { atLeast, MAINTAINER } from './accounts.js';
import type { GithubPull } from './pull.js';
import { pullView, reviewView, threadCommentView } from './views.js';

export type Verdict = 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED';

export interface NewThread {
  path: string;
  /** Left out, the comment is on the whole file. */
  line?: number;
  body: string;
}

export interface Review {
  id: number;
  author: string;
  state: Verdict | 'PENDING' | 'DISMISSED';
  body: string;
  sha: string;
  /** Epoch seconds. Null while only its author can see it. */
  submittedAt: number | null;
}

export interface ThreadComment {
  id: number;
  author: string;
  body: string;
  review: Review;
  createdAt: number;
}

const HUNK_LINES = 4;

/** Neither a reply nor resolving moves the pull request's `updated_at`, since GitHub does not promise that they do. */
export class ReviewThread {
  readonly id: number;
  readonly path: string;
  readonly originalLine: number | null;
  readonly comments: ThreadComment[] = [];
  isResolved = false;

  constructor(
    readonly pull: GithubPull,
    { path, line, body }: NewThread,
    readonly review: Review,
  ) {
    this.id = pull.repo.world.nextId();
    this.path = path;
    this.originalLine = line ?? null;
    this.add(body, review);
  }

  /** Where the line is in the present head. Null once it has been changed. */
  get line(): number | null {
    if (this.originalLine === null) return null;
    const index = this.originalLine - 1;
    const [text, now] = [this.linesAt(this.review.sha)[index], this.linesAt(this.pull.headSha)];
    return now[index] === text ? this.originalLine : now.findIndex((line) => line === text) + 1 || null;
  }

  get isOutdated(): boolean {
    return this.originalLine !== null && this.line === null;
  }

  get hunk(): string {
    if (this.originalLine === null) return '';
    const start = Math.max(this.originalLine - HUNK_LINES, 0);
    const lines = this.linesAt(this.review.sha).slice(start, this.originalLine);
    return [`@@ -0,0 +${start + 1},${lines.length} @@`, ...lines.map((line) => `+${line}`)].join('\n');
  }

  /** GitHub wraps each reply in an empty review of its own. */
  reply(body: string, by = MAINTAINER): ThreadComment {
    const { reviews } = this.pull;
    const review = reviews.draft({}, by);
    const comment = this.add(body, review);
    reviews.publish(review, 'COMMENTED');
    return comment;
  }

  resolve(by = MAINTAINER): void {
    this.setResolved(true, by);
  }

  unresolve(by = MAINTAINER): void {
    this.setResolved(false, by);
  }

  private setResolved(isResolved: boolean, by: string): void {
    if (this.isResolved === isResolved) return;
    this.isResolved = isResolved;
    this.pull.repo.publish('pull_request_review_thread', isResolved ? 'resolved' : 'unresolved', by, () => ({
      thread: { comments: this.comments.map((comment) => threadCommentView(this, comment)) },
      pull_request: pullView(this.pull),
    }));
  }

  private add(body: string, review: Review): ThreadComment {
    const { world } = this.pull.repo;
    const comment = { id: world.nextId(), author: review.author, body, review, createdAt: world.clock.seconds() };
    this.comments.push(comment);
    return comment;
  }

  private linesAt(sha: string): string[] {
    return this.pull.repo.git.read(sha, this.path)?.split('\n') ?? [];
  }
}

export const isVisibleTo = (login: string, { state, author }: Review) => state !== 'PENDING' || author === login;

/** One pull request's reviews and threads, oldest first, unsubmitted ones included. */
export class Reviews {
  readonly all: Review[] = [];
  readonly threads: ReviewThread[] = [];

  constructor(private readonly pull: GithubPull) {}

  draft({ body = '', comments = [] }: { body?: string; comments?: NewThread[] }, by: string): Review {
    const { repo, headSha: sha } = this.pull;
    const author = repo.world.accounts.named(by).login;
    const review: Review = { id: repo.world.nextId(), author, state: 'PENDING', body, sha, submittedAt: null };
    this.all.push(review);
    for (const comment of comments) this.threads.push(new ReviewThread(this.pull, comment, review));
    return review;
  }

  publish(review: Review, verdict: Verdict): void {
    const { pull } = this;
    const { repo } = pull;
    review.state = verdict;
    review.submittedAt = repo.world.clock.seconds();
    // The state is in capitals in the API, and in lower case here.
    const view = { ...reviewView(pull, review), state: verdict.toLowerCase() };
    pull.history.addToTimeline({ ...view, event: 'reviewed' });
    repo.publish('pull_request_review', 'submitted', review.author, () => ({
      review: view,
      pull_request: pullView(pull),
    }));
    for (const thread of this.threads) {
      for (const comment of thread.comments.filter((candidate) => candidate.review === review)) {
        repo.publish('pull_request_review_comment', 'created', review.author, () => ({
          comment: threadCommentView(thread, comment),
          pull_request: pullView(pull),
        }));
      }
    }
  }

  /** Null unless the base demands approvals. Only the latest verdict of each person who can push counts. */
  get decision(): 'APPROVED' | 'CHANGES_REQUESTED' | 'REVIEW_REQUIRED' | null {
    const { repo, base } = this.pull;
    const { approvals } = repo.protectionOf(base);
    if (!approvals) return null;
    const counted = this.all.filter(
      ({ state, author }) => state !== 'PENDING' && state !== 'COMMENTED' && atLeast(repo.roleOf(author), 'write'),
    );
    const verdicts = [...new Map(counted.map(({ author, state }) => [author, state])).values()];
    if (verdicts.includes('CHANGES_REQUESTED')) return 'CHANGES_REQUESTED';
    return verdicts.filter((state) => state === 'APPROVED').length >= approvals ? 'APPROVED' : 'REVIEW_REQUIRED';
  }
}
