import { MAINTAINER } from './accounts.js';
import { ApiError } from './api-error.js';
import type { NewCheck, NewStatus } from './checks.js';
import { DEFAULT_BRANCH, type Authorship } from './git/git.js';
import type { Commit, FileChange, Files } from './git/store.js';
import { GithubItem, type NewIssue } from './item.js';
import { Mergeability } from './mergeability.js';
import { commitMerge, type MergeMethod } from './merging.js';
import type { GithubRepo } from './repo.js';
import { Reviews, type NewThread, type Review, type ReviewThread, type Verdict } from './reviews.js';
import { commitView, htmlUrl, pullView, repoUrl, teamView, timestamp } from './views.js';

const CLOSING_KEYWORD = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:([\w.-]+\/[\w.-]+))?#(\d+)/gi;

export interface NewPull extends NewIssue {
  reviewers?: string[];
  /** Team slugs. */
  teams?: string[];
  draft?: boolean;
  base?: string;
  /** The branch's name. One that does not exist is made from the base, with one commit. */
  head?: string;
  /** Committed on the branch as the pull request is opened. */
  files?: Files;
  /** The branch is in the author's fork. */
  isFork?: boolean;
  maintainerCanModify?: boolean;
}

export interface NewReview {
  state: Verdict | Lowercase<Verdict>;
  body?: string;
  comments?: NewThread[];
}

export class GithubPull extends GithubItem {
  /** This differs from the id that the issues list gives for the pull request. */
  readonly pullId: number;
  readonly head: string;
  readonly isFork: boolean;
  readonly reviews: Reviews = new Reviews(this);
  readonly mergeability: Mergeability;
  override headSha: string;
  teams: string[];
  draft: boolean;
  base: string;
  maintainerCanModify: boolean;
  /** `onto` is what the base's tip was before. */
  merged: { by: string; at: number; sha: string; onto: string } | null = null;
  queueRemoval: { reason: string; at: number } | null = null;
  /** The base's tip at the opening. REST goes on giving this one, however the base moves. */
  readonly firstBaseSha: string;

  constructor(repo: GithubRepo, number: number, options: NewPull) {
    super(repo, number, options);
    const { git } = repo;
    this.pullId = repo.world.nextId();
    this.reviewers = [...new Set(options.reviewers?.map((login) => this.canonicalLogin(login)))];
    this.teams = [...new Set(options.teams)];
    this.draft = options.draft ?? false;
    this.base = options.base ?? DEFAULT_BRANCH;
    this.head = options.head ?? `change-${number}`;
    this.isFork = options.isFork ?? false;
    this.maintainerCanModify = options.maintainerCanModify ?? false;
    git.sync();
    this.firstBaseSha = git.tip(this.base) ?? git.push(this.base, {}, this.author);
    const { files } = options;
    const existing = files ? undefined : git.tip(this.branch);
    this.headSha = existing ?? git.push(this.branch, { files, from: this.base }, this.author);
    this.mergeability = new Mergeability(this);
    this.noteCommits(this.firstBaseSha);
  }

  /** The head branch as `Git` names it. */
  get branch(): string {
    return this.isFork ? `${this.author}:${this.head}` : this.head;
  }

  get baseSha(): string {
    return this.repo.git.tip(this.base) ?? this.firstBaseSha;
  }

  get commits(): Commit[] {
    return this.repo.git.between(this.merged?.onto ?? this.baseSha, this.headSha);
  }

  get files(): FileChange[] {
    return this.repo.git.changes(this.merged?.onto ?? this.baseSha, this.headSha);
  }

  get threads(): ReviewThread[] {
    return this.reviews.threads;
  }

  /** Returns the new commit. It becomes the head only while the pull request is open. */
  push(by = MAINTAINER, files?: Files): string {
    return this.repo.git.push(this.branch, { files }, by);
  }

  /** A commit can name anyone. Only the activity log and the webhook's sender say who pushed it. */
  pushAs(authorship: Authorship, by = MAINTAINER): string {
    return this.repo.git.push(this.branch, authorship, by);
  }

  /** The repository calls this when the head branch has been pushed to. */
  headMoved(after: string, by: string): void {
    const before = this.headSha;
    this.headSha = after;
    this.noteCommits(before);
    this.touch();
    this.repo.mergeQueue.remove(this, 'head_changed');
    this.announce('synchronize', by, { before, after });
  }

  /** A check run on the head. Like a status, it belongs to the commit and does not move `updated_at`. */
  check(check: NewCheck): void {
    this.repo.checks.report(this.headSha, check);
  }

  /** A further run of a workflow on the head, as when a second event starts it. Later checks belong to that run. */
  startWorkflow(name: string, event?: string): void {
    this.repo.checks.startWorkflow(this.headSha, name, event);
  }

  status(status: NewStatus, by = MAINTAINER): void {
    this.repo.checks.setStatus(this.headSha, status, by);
  }

  requestTeamReview(slug: string, by = MAINTAINER): void {
    if (this.teams.includes(slug)) return;
    this.teams = [...this.teams, slug];
    this.requestChanged('review_requested', { requested_team: teamView(slug) }, by);
  }

  requestReview(login: string, by = MAINTAINER): void {
    const reviewer = this.canonicalLogin(login);
    if (this.reviewers.includes(reviewer)) return;
    this.reviewers = [...this.reviewers, reviewer];
    this.requestChanged('review_requested', { requested_reviewer: this.user(reviewer) }, by);
    this.callReviewer(reviewer);
  }

  removeReviewRequest(login: string, by = MAINTAINER): void {
    const reviewer = this.canonicalLogin(login);
    if (!this.reviewers.includes(reviewer)) return;
    this.reviewers = this.reviewers.filter((other) => other !== reviewer);
    this.requestChanged('review_request_removed', { requested_reviewer: this.user(reviewer) }, by);
  }

  review(review: NewReview, by = MAINTAINER): void {
    this.submitReview(this.reviews.draft(review, by), review.state);
  }

  /** Submits what `reviews.draft` began. It takes the reviewer off the requested list, with no event to say so. */
  submitReview(review: Review, state: NewReview['state']): void {
    this.reviewers = this.reviewers.filter((login) => login !== review.author);
    this.touch();
    this.reviews.publish(review, state.toUpperCase() as Verdict);
  }

  markReady(by = MAINTAINER): void {
    if (!this.draft) return;
    this.draft = false;
    this.record('ready_for_review', by);
    this.announce('ready_for_review', by);
  }

  retarget(base: string, by = MAINTAINER): void {
    if (base === this.base) return;
    const changes = { base: { ref: { from: this.base } } };
    this.repo.mergeQueue.remove(this, 'base_changed');
    this.base = base;
    this.record('base_ref_changed', by);
    this.announce('edited', by, { changes });
  }

  /** Merges as a person who may pass over the base's protection. A conflict throws. */
  merge(by = MAINTAINER, method: MergeMethod = 'merge'): void {
    this.repo.git.sync();
    if (this.state === 'closed') return;
    const sha = commitMerge(this, this.baseSha, method, by);
    if (!sha) throw new ApiError(405, 'Pull Request is not mergeable');
    this.landAs(sha, by);
  }

  /** Moves the base to a commit that holds the merge. Closing keywords work only on the default branch. */
  landAs(sha: string, by: string): void {
    const { repo, baseSha: onto } = this;
    repo.git.setBranch(this.base, sha, by);
    this.merged = { by: this.canonicalLogin(by), at: this.touch(), sha, onto };
    this.record('merged', by, { commit_id: sha });
    this.close(by);
    if (this.base !== DEFAULT_BRANCH) return;
    for (const [, slug = repo.fullName, number] of (this.body ?? '').matchAll(CLOSING_KEYWORD)) {
      const item = repo.world.findRepo(slug)?.items[Number(number) - 1];
      if (!(item instanceof GithubPull)) item?.close(by);
    }
  }

  announceQueue(action: 'enqueued' | 'dequeued', by: string): void {
    this.announce(action, by);
  }

  override closeAs(reason: string, by = MAINTAINER): void {
    this.repo.mergeQueue.remove(this, this.merged ? 'merged' : 'closed');
    super.closeAs(reason, by);
  }

  override reopen(by = MAINTAINER): void {
    if (this.merged) throw new ApiError(422, 'A merged pull request cannot be reopened.');
    super.reopen(by);
    const tip = this.repo.git.tip(this.branch);
    if (tip && tip !== this.headSha) this.headMoved(tip, by);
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
    for (const login of this.reviewers) this.callReviewer(login);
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

  /** A scripted reviewer acts once whatever asked for the review is over. */
  private callReviewer(login: string): void {
    const script = this.repo.reviewers.get(login);
    if (script) queueMicrotask(() => script(this));
  }

  private noteCommits(since: string): void {
    const { git, world } = this.repo;
    git.setPullRef(this.number, this.headSha);
    // Unlike other entries these have no actor, login or `created_at`.
    for (const commit of git.between(since, this.headSha))
      this.history.addToTimeline({ event: 'committed', sha: commit.sha, ...commitView(world, commit).commit });
  }
}
