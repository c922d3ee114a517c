import { MAINTAINER } from './accounts.js';
import { commentView, issueView, labelView, repoView, timestamp, userView } from './views.js';
import { GithubComment } from './comment.js';
import { History } from './history.js';
import type { GithubRepo } from './repo.js';

export interface NewIssue {
  title: string;
  body?: string | null;
  labels?: string[];
  assignees?: string[];
  by?: string;
}

/**
 * A live issue, and the part of a pull request that is one. A change takes effect at once, enters the history and is
 * sent to the webhooks; one that changes nothing leaves no trace. Permissions are checked only by the REST routes.
 */
export class GithubItem {
  readonly id: number;
  readonly author: string;
  readonly comments: GithubComment[] = [];
  readonly history = new History();
  title: string;
  body: string | null;
  state: 'open' | 'closed' = 'open';
  stateReason: string | null = null;
  labels: string[];
  assignees: string[];
  /** Always empty on an issue. */
  reviewers: string[] = [];
  /** Always null on an issue. */
  headSha: string | null = null;
  /** A deleted or transferred item is in no list. */
  deleted = false;
  transferredTo: GithubItem | null = null;
  /** Epoch seconds, on the simulator's clock. */
  readonly createdAt: number;
  updatedAt: number;
  closedAt: number | null = null;
  /** Newest first, down to the original; empty until the body is edited. A new title is a `renamed` event instead. */
  readonly bodyVersions: { by: string; at: number; text: string }[] = [];

  constructor(
    readonly repo: GithubRepo,
    readonly number: number,
    { title, body, labels = [], assignees = [], by = MAINTAINER }: NewIssue,
  ) {
    this.id = repo.world.nextId();
    this.author = this.canonicalLogin(by);
    this.title = title;
    this.body = body || null;
    this.labels = [...new Set(labels.map((name) => repo.labelSet.ensure(name).name))];
    this.assignees = [...new Set(assignees.map((login) => this.canonicalLogin(login)))];
    this.createdAt = this.updatedAt = repo.world.clock.seconds();
  }

  addLabel(name: string, by = MAINTAINER): void {
    const label = this.repo.labelSet.ensure(name);
    if (this.labels.includes(label.name)) return;
    this.labels = [...this.labels, label.name];
    this.labelChanged('labeled', label.name, by);
  }

  /** False when the item did not carry it. */
  removeLabel(name: string, by = MAINTAINER): boolean {
    const label = this.repo.labelSet.find(name);
    if (!label || !this.labels.includes(label.name)) return false;
    this.labels = this.labels.filter((other) => other !== label.name);
    this.labelChanged('unlabeled', label.name, by);
    return true;
  }

  assign(login: string, by = MAINTAINER): void {
    const assignee = this.canonicalLogin(login);
    if (this.assignees.includes(assignee)) return;
    this.assignees = [...this.assignees, assignee];
    this.assigneeChanged('assigned', assignee, by);
  }

  unassign(login: string, by = MAINTAINER): void {
    const assignee = this.repo.world.accounts.find(login)?.login;
    if (!assignee || !this.assignees.includes(assignee)) return;
    this.assignees = this.assignees.filter((other) => other !== assignee);
    this.assigneeChanged('unassigned', assignee, by);
  }

  edit({ title = this.title, body = this.body }: { title?: string; body?: string | null }, by = MAINTAINER): void {
    const changes = {
      title: title === this.title ? undefined : { from: this.title },
      body: (body || null) === this.body ? undefined : { from: this.body ?? '' },
    };
    if (!changes.title && !changes.body) return;
    this.title = title;
    this.body = body || null;
    if (changes.title) this.record('renamed', by, { rename: { ...changes.title, to: title } });
    if (changes.body) this.keepBodyVersion(changes.body.from, by);
    this.announce('edited', by, { changes });
  }

  close(by = MAINTAINER): void {
    this.closeAs('completed', by);
  }

  closeAs(reason: string, by = MAINTAINER): void {
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.stateReason = reason;
    this.closedAt = this.touch();
    this.record('closed', by);
    this.announce('closed', by);
  }

  reopen(by = MAINTAINER): void {
    if (this.state === 'open') return;
    this.state = 'open';
    this.stateReason = 'reopened';
    this.closedAt = null;
    this.record('reopened', by);
    this.announce('reopened', by);
  }

  comment(body: string, by = MAINTAINER): GithubComment {
    const comment = new GithubComment(this, this.repo.world.nextId(), this.canonicalLogin(by), body);
    this.comments.push(comment);
    this.history.addComment(comment);
    this.touch();
    this.repo.publish('issue_comment', 'created', by, () => ({
      issue: this.issueView(),
      comment: commentView(comment),
    }));
    return comment;
  }

  /** The item leaves every list, and its address answers 410 from then on. */
  delete(by = MAINTAINER): void {
    if (this.deleted) return;
    this.announce('deleted', by);
    this.deleted = true;
  }

  /** The issue gets a new id and number there, and keeps the labels that exist there. Its old address answers 301. */
  transferTo(repo: GithubRepo, by = MAINTAINER): GithubItem {
    const { title, body, assignees, author } = this;
    const labels = this.labels.filter((name) => repo.labelSet.find(name));
    const moved = repo.openIssue({ title, body, labels, assignees, by: author });
    this.announce('transferred', by, { changes: { new_issue: moved.issueView(), new_repository: repoView(repo) } });
    this.deleted = true;
    return (this.transferredTo = moved);
  }

  /** Moves `updated_at` to now, and returns it. */
  touch(): number {
    return (this.updatedAt = this.repo.world.clock.seconds());
  }

  issueView(): object {
    return issueView(this);
  }

  /** The first labels and assignees are in the `opened` payload, and each also gets a webhook of its own. */
  announceOpening(): void {
    this.announce('opened', this.author);
    for (const name of this.labels) this.labelChanged('labeled', name, this.author);
    for (const login of this.assignees) this.assigneeChanged('assigned', login, this.author);
  }

  protected announce(action: string, by: string, extra?: object): void {
    this.repo.publish('issues', action, by, () => ({ issue: this.issueView(), ...extra }));
  }

  protected record(event: string, by: string, fields?: object): void {
    const id = this.repo.world.nextId();
    this.history.addEvent({
      id,
      event,
      actor: this.user(by),
      commit_id: null,
      created_at: timestamp(this.touch()),
      ...fields,
    });
  }

  protected user(login: string): object {
    return userView(this.repo.world, login);
  }

  protected canonicalLogin(login: string): string {
    return this.repo.world.accounts.named(login).login;
  }

  private keepBodyVersion(previous: string, by: string): void {
    if (this.bodyVersions.length === 0) this.bodyVersions.push({ by: this.author, at: this.createdAt, text: previous });
    this.bodyVersions.unshift({ by: this.canonicalLogin(by), at: this.touch(), text: this.body ?? '' });
  }

  private labelChanged(action: string, name: string, by: string): void {
    const label = labelView(this.repo, name);
    this.record(action, by, { label: { name, color: label.color } });
    this.announce(action, by, { label });
  }

  private assigneeChanged(action: string, login: string, by: string): void {
    const assignee = this.user(login);
    this.record(action, by, { assignee, assigner: this.user(by) });
    this.announce(action, by, { assignee });
  }
}
