import { API_PATH } from '#descriptions/gitea';
import { LABEL_COLOR } from '#rules';
import type { Webhook } from '#simulators';
import { FORGE_REQUESTS, LIMIT_SECONDS, requestFaults, type DrillFault } from '../faults.js';
import { GiteaRepository } from './gitea-repository.js';
import { GuardedProxy } from './guarded-proxy.js';
import { isSettled, type DrillItem, type DrillTracker, type RealServer } from './tracker.js';
import { WebhookInbox } from './webhook-inbox.js';

/** The progress is read no more often than this, to spare the server. */
const READ_EVERY_MS = 1000;

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

interface Issue {
  number: number;
  labels: { name: string }[];
}

type GiteaItem = DrillItem & { labels: string[]; comments: { body: string }[] };

/** A repository that the drill makes on a real Gitea. The product reaches it only through the drill's proxy. */
export class RealGitea implements DrillTracker {
  private readonly items = new Map<number, GiteaItem>();
  private readonly labelIds = new Map<string, number>();
  private readonly filters;
  /** Every name that the repository has had, or is about to have. */
  private readonly names: string[];
  /** The empty repositories that the drill has made under its former names. */
  private readonly namesakes: GiteaRepository[] = [];
  private proxy!: GuardedProxy;
  private hook: { id?: number; inbox: WebhookInbox } | undefined;
  private readAt = -Infinity;

  private constructor(
    private readonly server: RealServer,
    private readonly repository: GiteaRepository,
  ) {
    this.filters = { owner: repository.owner, repo: repository.name };
    this.names = [repository.name];
  }

  static async start(server: RealServer): Promise<RealGitea> {
    if (!server.apiUrl.endsWith(API_PATH)) throw new Error(`--api-url must end with ${API_PATH} for Gitea.`);
    const gitea = new RealGitea(server, await GiteaRepository.create(server));
    gitea.proxy = await GuardedProxy.start({ ...server, allows: (method, path) => gitea.allows(method, path) });
    return gitea;
  }

  get project() {
    const { apiUrl, token } = this.proxy;
    return { id: 'gitea', provider: 'gitea', apiUrl, token, filters: this.filters };
  }

  get faults(): DrillFault[] {
    const tooMany = { status: 429, headers: { 'retry-after': String(LIMIT_SECONDS) } };
    return [
      ...requestFaults('Gitea', this.proxy, FORGE_REQUESTS),
      { name: 'Gitea limits the rate', inject: () => this.proxy.faults.add(tooMany) },
      { name: 'the repository is renamed', inject: () => this.rename() },
    ];
  }

  get refusedCalls(): string[] {
    return this.proxy.refusedCalls;
  }

  /** A server on another machine would send to its own loopback, so it is given no webhook. */
  async addWebhook(secret: string): Promise<Webhook | undefined> {
    if (!LOOPBACK.test(new URL(this.server.apiUrl).hostname)) return undefined;
    const inbox = await WebhookInbox.start();
    this.hook = { inbox };
    const config = { url: inbox.address, secret, content_type: 'json' };
    const fields = { type: 'gitea', active: true, events: ['issues', 'pull_request', 'repository'], config };
    this.hook.id = (await this.repository.call<{ id: number }>('POST', '/hooks', fields)).id;
    return inbox.webhook;
  }

  async openIssue({ title, labels }: { title: string; labels: string[] }): Promise<DrillItem> {
    const { repository } = this;
    const { number } = await repository.call<Issue>('POST', '/issues', { title, labels: await this.idsOf(labels) });
    const item: GiteaItem = {
      labels,
      comments: [],
      addLabel: async (name) =>
        void (await repository.call('POST', `/issues/${number}/labels`, { labels: await this.idsOf([name]) })),
      edit: async (text) => void (await repository.call('PATCH', `/issues/${number}`, text)),
    };
    this.items.set(number, item);
    return item;
  }

  async refresh(what: 'progress' | 'everything'): Promise<void> {
    const { items, repository } = this;
    if (what === 'progress' && performance.now() - this.readAt < READ_EVERY_MS) return;
    const [oldest] = [...items].find(([, item]) => what === 'everything' || !isSettled(item)) ?? [];
    // The newest issues come first, so the list is read only as far as the oldest one that matters.
    for (let page = 1; oldest; page++) {
      const issues = await repository.call<Issue[]>('GET', `/issues?state=all&type=issues&limit=50&page=${page}`);
      for (const { number, labels } of issues) {
        const item = items.get(number);
        if (item) item.labels = labels.map(({ name }) => name);
      }
      if (!issues.length || issues.some(({ number }) => number <= oldest)) break;
    }
    this.readAt = performance.now();
    if (what === 'progress') return;
    for (const [number, item] of items) item.comments = await repository.call('GET', `/issues/${number}/comments`);
  }

  async close(isKept: boolean): Promise<string[]> {
    const { repository, hook } = this;
    await Promise.all([this.proxy.close(), hook?.inbox.close()]);
    if (isKept && hook?.id) await repository.call('DELETE', `/hooks/${hook.id}`).catch(() => undefined);
    const left = isKept ? [repository.url] : [];
    // A server that is down by now must not hide the drill's result, or the error that ended it.
    for (const made of [...(isKept ? [] : [repository]), ...this.namesakes])
      await made.delete().catch(() => left.push(made.url));
    return left;
  }

  /** Besides its repository, the product may read what any project needs: who it is, the page size and the owner's labels. */
  private allows(method: string, path: string): boolean {
    const { id, owner } = this.repository;
    const isOwn = this.names.some((name) => `${path}/`.startsWith(`/repos/${owner}/${name}/`));
    const reads = [`/repositories/${id}`, '/user', '/settings/api', `/orgs/${owner}/labels`];
    return isOwn || (method === 'GET' && reads.includes(path));
  }

  /** A new, empty repository takes the old name, and must not be mistaken for ours. */
  private async rename(): Promise<void> {
    const [former, next] = [this.repository.name, GiteaRepository.newName()];
    this.names.push(next);
    await this.repository.rename(next);
    this.namesakes.push(await GiteaRepository.create(this.server, former));
  }

  private async idsOf(names: string[]): Promise<number[]> {
    for (const name of names.filter((name) => !this.labelIds.has(name))) {
      const label = await this.repository.call<{ id: number }>('POST', '/labels', { name, color: `#${LABEL_COLOR}` });
      this.labelIds.set(name, label.id);
    }
    return names.map((name) => this.labelIds.get(name)!);
  }
}
