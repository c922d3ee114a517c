import { MAINTAINER, type Role } from './accounts.js';
import { Checks } from './checks.js';
import { Git } from './git.js';
import { GithubItem, type NewIssue } from './item.js';
import { Labels } from './labels.js';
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
  /** Issues and pull requests in order of number, deleted ones included. */
  readonly items: GithubItem[] = [];
  readonly webhooks: GithubWebhook[] = [];
  /** A private repository is hidden from an account whose role is `none`. */
  isPrivate = true;
  /** When false, everything under `/pulls` is 404. */
  hasPullRequests = true;
  isDeleted = false;
  private readonly roles = new Map<string, Role>();

  constructor(
    readonly world: World,
    public owner: string,
    public name: string,
  ) {
    this.id = world.nextId();
    this.createdAt = world.clock.seconds();
    this.labelSet = new Labels(world);
    this.git = new Git(world);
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
