import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { FOLLOW_PERMISSIONS, type GithubSimulator } from '#simulators';
import { githubAdapter } from '#sources/github';
import { gitIn } from '../support/git-repository.js';
import type { ForgeDriver } from './forge-driver.js';

const CONCLUSIONS = { pending: null, passed: 'success', failed: 'failure', skipped: 'skipped' };
let repositories = 0;

/** A new repository on the simulator. `repo` is the simulator's own, for what only GitHub has. */
export function simulatedGithub(
  github: GithubSimulator,
  { name = `shop-${++repositories}`, credential = { permissions: FOLLOW_PERMISSIONS }, realGit = true } = {},
) {
  const repo = github.addRepo('acme', name);
  const { token } = github.addUser('parallax', credential);
  for (const login of ['ada', 'bob']) github.addUser(login);
  github.addUser('eve', { role: 'read' });
  const remote = realGit ? mkdtempSync(join(process.env.TEST_SCRATCH, 'forge-')) : '';
  if (realGit) {
    gitIn(remote, 'init', '--bare', '--template=', '--initial-branch=main');
    repo.useGit(remote, { pusher: 'parallax' });
  }
  const webhook = repo.addWebhook({ url: github.url, mode: 'drop' });
  const project = { id: name, provider: 'github', apiUrl: github.url, filters: { owner: 'acme', repo: name }, token };
  const threadOn = (number, path) => repo.pull(number).threads.find((thread) => thread.path === path);

  const driver: ForgeDriver = {
    project,
    remote,
    connect: (client) => githubAdapter.connect(project, client),
    keyOf: (number) => `acme/${name}#${number}`,
    push: async (branch, files, who) => repo.push(branch, files, who),
    async fileAt(branch, path) {
      repo.git.sync();
      return repo.git.read(repo.git.tip(branch), path);
    },
    protect: async (branch, demands) => repo.protect(branch, demands),
    openIssue: async (issue) => repo.openIssue(issue).number,
    openFromFork: async ({ files, by, maintainersMayPush: maintainerCanModify }) =>
      repo.openPull({ title: 'From a fork', files, by, isFork: true, maintainerCanModify }).number,
    comment: async (number, body, by) => void repo.item(number).comment(body, by),
    comments: async (number) => repo.item(number).comments.map(({ author, body }) => ({ author, body })),
    attach: async (_, image) => repo.attach(image),
    lineComments: async (number) =>
      repo
        .pull(number)
        .threads.flatMap(({ path, comments }) => comments.map(({ author, body }) => ({ author, path, body }))),
    async stateOf(number) {
      const { state, merged, headSha } = repo.item(number);
      return { state: merged ? 'merged' : state, headSha };
    },
    addLabel: async (number, label, by) => repo.item(number).addLabel(label, by),
    removeLabel: async (number, label, by) => void repo.item(number).removeLabel(label, by),
    close: async (number, by) => repo.item(number).close(by),
    async draftReview(number, { by, verdict, ...text }) {
      const pull = repo.pull(number);
      const review = pull.reviews.draft(text, by);
      return { submit: async () => pull.submitReview(review, verdict.replace('-', '_')) };
    },
    reply: async (number, path, body, by) => void threadOn(number, path).reply(body, by),
    resolve: async (number, path, by) => threadOn(number, path).resolve(by),
    check: async (sha, { name, status, log }) =>
      repo.checks.report(sha, { name, conclusion: CONCLUSIONS[status], log }),
    async startCi(jobs) {
      for (const [name, job] of Object.entries(jobs))
        repo.ci.addJob(name, async ({ branch, read }) => {
          const result = await job({ branch, read: async (path) => read(path) });
          return { conclusion: CONCLUSIONS[result.failure ? 'failed' : result], log: result.failure };
        });
      return { resultOf: async (sha, job) => repo.checks.resultOf(sha, job) };
    },
    async settle() {
      repo.git.sync();
      for (const pull of repo.openPulls) pull.mergeability.ask();
      github.advanceClock(10);
    },
    takeHints: async () =>
      webhook.deliveries.splice(0).map(({ body }) => githubAdapter.webhooks.readHints(project, Buffer.from(body))),
    dispose: async () => repo.git.close(),
  };
  return { ...driver, repo };
}
