import { MAINTAINER } from './accounts.js';
import { ApiError } from './api-error.js';
import type { NewCheck, NewStatus } from './checks.js';
import { authorAssociation, htmlUrl, pullView, repoUrl, teamView, timestamp } from './views.js';
import { randomSha, type Authorship } from './git.js';
import { GithubItem, type NewIssue } from './item.js';
import type { GithubRepo } from './repo.js';

type ReviewState = 'approved' | 'changes_requested' | 'commented';

export interface NewPull extends NewIssue {
  reviewers?: string[];
  /** Team slugs. */
  teams?: string[];
  draft?: boolean;
  base?: string;
  /** The branch name. */
  head?: string;
  /** The branch is in the author's fork. */
  isFork?: boolean;
}

export interface NewReview {
  state: ReviewState | Uppercase<ReviewState>;
  body?: string;
}

export class GithubPull extends GithubItem {
  /** This differs from the id that the issues list gives for the pull request. */
  readonly pullId: number;
  readonly head: string;
  readonly isFork: boolean;
  /** As the REST API lists them. */
  readonly reviews: object[] = [];
  override headSha: string;
  teams: string[];
  readonly draft: boolean;
  readonly base: string;
  merged: { by: string; at: number; sha: string } | null = null;

  constructor(repo: GithubRepo, number: number, options: NewPull) {
    super(repo, number, options);
    this.pullId = repo.world.nextId();
    this.reviewers = [...new Set(options.reviewers?.map((login) => this.canonicalLogin(login)))];
    this.teams = [...new Set(options.teams)];
    this.draft = options.draft ?? false;
    this.base = options.base ?? 'main';
    this.head = options.head ?? `change-${number}`;
    this.isFork = options.isFork ?? false;
    this.headSha = this.commit({}, this.author);
  }

  /** Returns the new head. */
  push(by = MAINTAINER): string {
    return this.pushAs({}, by);
  }

  /** A commit can name anyone. Only the activity log and the webhook's sender say who pushed it. */
  pushAs(authorship: Authorship, by = MAINTAINER): string {
    const before = this.headSha;
    this.headSha = this.commit(authorship, by);
    this.touch();
    this.announce('synchronize', by, { before, after: this.headSha });
    return this.headSha;
  }

  /** A check run on the head. Like a status, it belongs to the commit and does not move `updated_at`. */
  check(check: NewCheck): void {
    this.repo.checks.report(this, check);
  }

  /** A further run of a workflow on the head, as when a second event starts it. Later checks belong to that run. */
  startWorkflow(name: string, event?: string): void {
    this.repo.checks.startWorkflow(this.headSha, name, event);
  }

  status(status: NewStatus, by = MAINTAINER): void {
    this.repo.checks.setStatus(this.headSha, status, by);
  }

  requestReview(login: string, by = MAINTAINER): void {
    const reviewer = this.canonicalLogin(login);
    if (this.reviewers.includes(reviewer)) return;
    this.reviewers = [...this.reviewers, reviewer];
    this.requestChanged('review_requested', { requested_reviewer: this.user(reviewer) }, by);
  }

  removeReviewRequest(login: string, by = MAINTAINER): void {
    const reviewer = this.canonicalLogin(login);
    if (!this.reviewers.includes(reviewer)) return;
    this.reviewers = this.reviewers.filter((other) => other !== reviewer);
    this.requestChanged('review_request_removed', { requested_reviewer: this.user(reviewer) }, by);
  }

  /** Takes the reviewer off the requested list, with no `review_request_removed` to say so. */
  review({ state, body = '' }: NewReview, by = MAINTAINER): void {
    const id = this.repo.world.nextId();
    this.reviewers = this.reviewers.filter((login) => login !== this.canonicalLogin(by));
    const review = {
      id,
      user: this.user(by),
      body,
      state: state.toLowerCase(),
      commit_id: this.headSha,
      submitted_at: timestamp(this.touch()),
      html_url: `${htmlUrl(this)}#pullrequestreview-${id}`,
      author_association: authorAssociation(this.repo, by),
    };
    // The state is in capitals here, and nowhere else.
    this.reviews.push({ ...review, state: state.toUpperCase() });
    this.history.addToTimeline({ ...review, event: 'reviewed' });
    this.repo.publish('pull_request_review', 'submitted', by, () => ({ review, pull_request: pullView(this) }));
  }

  merge(by = MAINTAINER): void {
    if (this.state === 'closed') return;
    this.merged = { by: this.canonicalLogin(by), at: this.touch(), sha: randomSha() };
    this.record('merged', by, { commit_id: this.merged.sha });
    this.close(by);
  }

  override reopen(by = MAINTAINER): void {
    if (this.merged) throw new ApiError(422, 'A merged pull request cannot be reopened.');
    super.reopen(by);
  }

  override issueView(): object {
    const url = `${repoUrl(this.repo)}/pulls/${this.number}`;
    const link = { url, html_url: htmlUrl(this), merged_at: timestamp(this.merged?.at ?? null) };
    return { ...super.issueView(), state_reason: null, draft: this.draft, pull_request: link };
  }

  override announceOpening(): void {
    super.announceOpening();
    const subjects = [
      ...this.reviewers.map((login) => ({ requested_reviewer: this.user(login) })),
      ...this.teams.map((slug) => ({ requested_team: teamView(slug) })),
    ];
    for (const subject of subjects) this.requestChanged('review_requested', subject, this.author);
  }

  protected override announce(action: string, by: string, extra?: object): void {
    // Only GitHub's staff can delete a pull request, and no webhook tells of it.
    if (action === 'deleted') return;
    this.repo.publish('pull_request', action, by, () => ({
      number: this.number,
      pull_request: pullView(this, { full: true }),
      ...extra,
    }));
  }

  private requestChanged(action: string, subject: object, by: string): void {
    this.record(action, by, { ...subject, review_requester: this.user(by) });
    this.announce(action, by, subject);
  }

  private commit(authorship: Authorship, by: string): string {
    const { sha, commit } = this.repo.git.push(this.head, authorship, by);
    // Unlike other entries this has no actor, login or `created_at`.
    this.history.addToTimeline({ event: 'committed', sha, ...commit });
    return sha;
  }
}
