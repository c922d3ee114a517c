import { randomUUID } from 'node:crypto';
import { MAINTAINER, type Role } from './accounts.js';
import { Checks } from './checks.js';
import { Ci } from './ci.js';
import { NO_COMMIT } from './git/bare-store.js';
import { Git, isOfFork, type NewCommit } from './git/git.js';
import type { Files } from './git/store.js';
import { GithubItem, type NewIssue } from './item.js';
import { Labels } from './labels.js';
import { MergeQueue } from './merge-queue.js';
import type { MergeMethod } from './merging.js';
import { UNPROTECTED, type Protection } from './protection.js';
import { GithubPull, type NewPull } from './pull.js';
import { repoView, userView } from './views.js';
import { GithubWebhook, type GithubWebhookOptions } from './webhook.js';
import type { World } from './world.js';

export class GithubRepo {
  readonly id: number;
  /** Epoch seconds, on the simulator's clock. */
  readonly createdAt: number;
  readonly labelSet: Labels;
  readonly git: Git;
  readonly checks: Checks = new Checks(this);
  readonly ci: Ci = new Ci(this);
  readonly mergeQueue: MergeQueue = new MergeQueue(this);
  /** By login: what a reviewer does each time that a review is requested of them. */
  readonly reviewers = new Map<string, (pull: GithubPull) => void>();
  /** Acts on each request to merge, before that is judged. A push here lands between Parallax's last read and its merge. */
  beforeMerge: ((pull: GithubPull) => void) | undefined;
  /** The allowed ones. A merge queue uses the first. */
  mergeMethods: MergeMethod[] = ['merge', 'squash', 'rebase'];
  /** Issues and pull requests in order of number, deleted ones included. */
  readonly items: GithubItem[] = [];
  readonly webhooks: GithubWebhook[] = [];
  /** A private repository is hidden from an account whose role is `none`. */
  isPrivate = true;
  /** When false, everything under `/pulls` is 404. */
  hasPullRequests = true;
  isDeleted = false;
  private readonly protections = new Map<string, Protection>();
  private readonly roles = new Map<string, Role>();

  constructor(
    readonly world: World,
    public owner: string,
    public name: string,
  ) {
    this.id = world.nextId();
    this.createdAt = world.clock.seconds();
    this.labelSet = new Labels(world);
    this.git = new Git(this);
  }

  get fullName(): string {
    return `${this.owner}/${this.name}`;
  }

  get labels(): { name: string; color: string }[] {
    return this.labelSet.list().map(({ name, color }) => ({ name, color }));
  }

  createLabel(name: string, color?: string): void {
    this.labelSet.create(name, color);
  }

  openIssue(options: NewIssue): GithubItem {
    return this.open(new GithubItem(this, this.items.length + 1, options));
  }

  openPull(options: NewPull): GithubPull {
    return this.open(new GithubPull(this, this.items.length + 1, options));
  }

  /** Keeps the commits in this bare repository from now on. Whatever git pushes there counts as pushed by `pusher`. */
  useGit(path: string, { pusher = MAINTAINER } = {}): void {
    this.git.useBare(path, pusher);
  }

  /** Somebody commits these files on a branch, which is created if need be. Returns the commit. */
  push(branch: string, files: Files, { by = MAINTAINER, ...commit }: NewCommit & { by?: string } = {}): string {
    return this.git.push(branch, { ...commit, files }, by);
  }

  protect(branch: string, protection: Partial<Protection>): void {
    this.protections.set(branch, { ...UNPROTECTED, ...protection });
  }

  isProtected(branch: string): boolean {
    return this.protections.has(branch);
  }

  protectionOf(branch: string): Protection {
    return this.protections.get(branch) ?? UNPROTECTED;
  }

  /** Uploads a private file, and returns the address to write in a text. That address itself answers 404. */
  attach(bytes: Buffer): string {
    const id = randomUUID();
    this.world.storage.put(id, bytes);
    return `${this.world.origin}/user-attachments/assets/${id}`;
  }

  get openPulls(): GithubPull[] {
    return this.items.filter((item) => item instanceof GithubPull).filter(({ state }) => state === 'open');
  }

  /** `Git` calls this after every change of a branch. `after` is undefined for a deletion. */
  branchMoved(branch: string, before: string | undefined, after: string | undefined, by: string): void {
    // In memory, a branch is mostly made as part of opening a pull request, and only that opening is announced.
    if (!isOfFork(branch) && (before ?? this.git.isReal)) {
      const push = { ref: `refs/heads/${branch}`, before: before ?? NO_COMMIT, after: after ?? NO_COMMIT };
      this.publish('push', undefined, by, () => push);
    }
    for (const pull of before ? this.openPulls : []) {
      if (!after && (pull.branch === branch || pull.base === branch)) pull.close(by);
      else if (after && pull.branch === branch) pull.headMoved(after, by);
    }
    if (after) this.ci.judge(after, branch);
    this.mergeQueue.advance();
  }

  item(number: number): GithubItem {
    const item = this.items[number - 1];
    if (!item) throw new Error(`${this.fullName} has no item ${number}.`);
    return item;
  }

  pull(number: number): GithubPull {
    const item = this.item(number);
    if (!(item instanceof GithubPull)) throw new Error(`Item ${number} of ${this.fullName} is not a pull request.`);
    return item;
  }

  /** Overrides, for this repository, the role that the user was added with. */
  setRole(login: string, role: Role): void {
    this.roles.set(this.world.accounts.named(login).login, role);
  }

  roleOf(login: string): Role {
    const account = this.world.accounts.find(login);
    return account ? (this.roles.get(account.login) ?? account.role) : 'none';
  }

  /** A new owner makes this a transfer. The id, numbers and webhooks stay, and the old name redirects until it is reused. */
  rename(owner: string, name: string, by = MAINTAINER): void {
    const [formerOwner, formerName] = [this.owner, this.name];
    this.owner = owner;
    this.name = name;
    this.world.register(this);
    if (owner !== formerOwner) {
      const from = { organization: { login: formerOwner } };
      this.publish('repository', 'transferred', by, () => ({ changes: { owner: { from } } }));
    }
    if (name !== formerName)
      this.publish('repository', 'renamed', by, () => ({ changes: { repository: { name: { from: formerName } } } }));
  }

  /** The repository answers 404 from then on, by id and by each of its names. */
  delete(by = MAINTAINER): void {
    this.publish('repository', 'deleted', by, () => ({}));
    this.isDeleted = true;
  }

  addWebhook(options: GithubWebhookOptions): GithubWebhook {
    const webhook = new GithubWebhook(this.world.nextId(), options);
    this.webhooks.push(webhook);
    const config = { url: options.url, content_type: options.contentType ?? 'json' };
    const hook = { id: webhook.id, type: 'Repository', active: true, events: ['*'], config };
    webhook.send('ping', { zen: 'Measure twice.', hook_id: webhook.id, hook, ...this.envelope(MAINTAINER) });
    return webhook;
  }

  /** The payload is built only when someone listens. */
  publish(event: string, action: string | undefined, by: string, fields: () => object): void {
    if (this.webhooks.length === 0) return;
    const payload = { action, ...fields(), ...this.envelope(by) };
    for (const webhook of this.webhooks) webhook.send(event, payload);
  }

  private envelope(by: string): object {
    return { repository: repoView(this), sender: userView(this.world, by) };
  }

  private open<Item extends GithubItem>(item: Item): Item {
    this.items.push(item);
    item.announceOpening();
    return item;
  }
}
