import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { giteaAdapter } from '#sources/gitea';
import type { ForgeDriver } from '../sources/forge-driver.js';
import { eventually } from '../support/eventually.js';
import { GiteaRepository, nextSecond, pushesHandled } from '../support/gitea.js';

/** Keeps the webhook deliveries of a repository. */
export async function listenTo(repo, hook = {}, onDelivery = undefined) {
  const deliveries = [];
  const server = createServer(async (request, response) => {
    const delivery = { headers: request.headers, body: await buffer(request) };
    deliveries.push(delivery);
    onDelivery?.(delivery);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { id } = await repo.addWebhook({ url: `http://127.0.0.1:${server.address().port}`, secret: 'secret', ...hook });
  async function close() {
    await repo.call('DELETE', `/hooks/${id}`);
    server.close().closeAllConnections();
  }
  return { deliveries, close };
}

/** Reports commit statuses for each push, as a CI server beside Gitea does. It judges one commit at a time. */
class GiteaCi {
  branches = new Map();
  queue = Promise.resolve();
  errors = [];

  constructor(repo, jobs) {
    Object.assign(this, { repo, jobs });
  }

  take({ headers, body }) {
    if (headers['x-gitea-event'] !== 'push') return;
    const { ref, after: sha } = JSON.parse(body);
    if (/^0+$/.test(sha) || this.branches.has(sha)) return;
    this.branches.set(sha, ref.replace('refs/heads/', ''));
    for (const name of Object.keys(this.jobs)) this.enqueue(sha, name);
  }

  enqueue(sha, name) {
    const { repo } = this;
    const run = async () => {
      const result = await this.jobs[name]({ branch: this.branches.get(sha), read: (path) => repo.fileAt(sha, path) });
      if (result === 'skipped') return;
      await repo.report(sha, { name, status: result.failure ? 'failed' : result, description: result.failure });
    };
    return (this.queue = this.queue.then(run).catch((error) => void this.errors.push(error)));
  }

  runAgain = (sha, name) => this.enqueue(sha, name);

  async resultOf(sha, name) {
    const { statuses } = await this.repo.call('GET', `/commits/${sha}/status`);
    const { status } = statuses?.find(({ context }) => context === name) ?? {};
    return { success: 'passed', failure: 'failed' }[status] ?? status;
  }
}

/** A new private repository on the real Gitea, where the product may write but is no administrator. */
export async function realGitea() {
  const repo = await GiteaRepository.create({ hasCode: true, isPrivate: true });
  const project = repo.project();
  let ci;
  const hook = await listenTo(repo, {}, (delivery) => ci?.take(delivery));

  const driver: ForgeDriver = {
    project,
    remote: repo.remote,
    connect: (client) => giteaAdapter.connect(project, client),
    keyOf: (number) => `${repo.slug}#${number}`,
    push: (branch, files, who) => repo.push(branch, files, who),
    fileAt: (branch, path) => repo.fileAt(branch, path),
    protect: (branch, { checks = [], approvals = 0, upToDate = false }) =>
      repo.call('POST', '/branch_protections', {
        rule_name: branch,
        enable_push: true,
        enable_status_check: checks.length > 0,
        status_check_contexts: checks,
        required_approvals: approvals,
        block_on_outdated_branch: upToDate,
      }),
    openIssue: (issue) => repo.openIssue(issue),
    async openFromFork({ files, by, maintainersMayPush }) {
      await repo.call('POST', '/forks', { name: repo.owner }, by);
      const fork = Object.assign(new GiteaRepository(), { owner: by, name: repo.owner });
      await fork.push('theirs', files, { by });
      const number = await repo.openPull({ branch: `${by}:theirs`, by });
      await repo.call('PATCH', `/pulls/${number}`, { allow_maintainer_edit: maintainersMayPush }, by);
      return number;
    },
    comment: (number, body, by) => repo.comment(number, body, by),
    comments: (number) => repo.comments(number),
    async attach(number, image) {
      const form = new FormData();
      form.set('attachment', new Blob([image]), 'cart.gif');
      return (await repo.call('POST', `/issues/${number}/assets`, form)).browser_download_url;
    },
    async lineComments(number) {
      const reviews = (await repo.call('GET', `/pulls/${number}/reviews`)).filter((one) => one.comments_count);
      const lists = await Promise.all(
        reviews.map(({ id }) => repo.call('GET', `/pulls/${number}/reviews/${id}/comments`)),
      );
      return lists.flat().map(({ user, path, body }) => ({ author: user.login, path, body }));
    },
    async stateOf(number) {
      const { state, pull_request: pull } = await repo.call('GET', `/issues/${number}`);
      if (!pull) return { state };
      const [{ object }] = await repo.call('GET', `/git/refs/pull/${number}/head`).then((found) => [found].flat());
      return { state: pull.merged ? 'merged' : state, headSha: object.sha };
    },
    addLabel: (number, label, by) => repo.addLabel(number, label, by),
    removeLabel: (number, label, by) => repo.removeLabel(number, label, by),
    close: (number, by) => repo.edit(number, { state: 'closed' }, by),
    async draftReview(number, { by, verdict, body = '', comments }) {
      // Gitea demands a body of a draft, and replaces it at the submission.
      await repo.review(number, { by, body: 'A draft.', comments });
      return {
        submit: () => repo.review(number, { by, verdict, body: body || (verdict === 'approved' ? '' : 'See below.') }),
      };
    },
    async reply(number, path, body, by) {
      const [{ id }] = (await repo.call('GET', `/pulls/${number}/reviews`)).filter((one) => one.comments_count);
      const first = (await repo.call('GET', `/pulls/${number}/reviews/${id}/comments`)).find(
        (one) => one.path === path,
      );
      await repo.review(number, { by, verdict: 'commented', comments: [{ path, line: first.position, body }] });
    },
    check: (sha, { name, status, log }) => repo.report(sha, { name, status, description: log }),
    startCi: async (jobs) => (ci = new GiteaCi(repo, jobs)),
    /** It expects no open pull request to be a draft or in conflict, since Gitea shows those as it does one that it is checking. */
    async settle() {
      await pushesHandled();
      await eventually(async () =>
        expect((await repo.call('GET', '/pulls?state=open')).filter(({ mergeable }) => !mergeable)).toEqual([]),
      );
      await nextSecond();
    },
    takeHints: async () => hook.deliveries.splice(0).map(({ body }) => giteaAdapter.webhooks.readHints(project, body)),
    async dispose() {
      await hook.close();
      await ci?.queue;
      expect(ci?.errors ?? []).toEqual([]);
    },
  };
  return { ...driver, repo };
}
