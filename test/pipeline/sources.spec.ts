import { Items } from '#domain/projects';
import { GithubSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { GitRepository } from '../support/git-repository.js';
import { aRoute, labelled, useWorld } from '../support/world.js';

const other = await GithubSimulator.start();
const hostOf = ({ url }) => new URL(url).host;
const world = useWorld({ idleAgents: 6 });
afterAll(() => other.close());

/** A repository on a second server with the name of the stage's, and a project that watches it. */
async function namesakeOf(stage) {
  const id = `${stage.id}-abroad`;
  const repo = other.addRepo('acme', stage.id);
  const access = { apiUrl: other.url, token: other.maintainer.token, pollSeconds: 3600 };
  await world.api.saveProject({
    body: { id, provider: 'github', filters: { owner: 'acme', repo: stage.id }, ...access },
  });
  await eventually(async () =>
    expect((await world.api.getProject({ path: { id } })).project.lastPolledAt).toBeTruthy(),
  );
  return { id, repo };
}

const endedRunsOf = (projectId, count) =>
  eventually(async () => {
    const { runs } = await world.api.listRuns({ query: { projectId } });
    expect(runs.filter(({ endedAt }) => endedAt)).toHaveLength(count);
    return runs;
  });

it('lists what each source says of itself', async () => {
  const { sources } = await world.api.listSources();
  expect(sources.find(({ provider }) => provider === 'linear')).toMatchObject({
    name: 'Linear',
    trusts: 'Everyone. Only members of the workspace can act in it.',
    triggers: ['ticket', 'comment'],
    hostsCode: false,
    account: { id: { name: 'linearUserId' } },
  });
  expect(sources[0]).toMatchObject({
    trusts: 'Accounts with the triage role or more.',
    api: { app: { name: 'GitHub App' } },
  });
});

it('refuses a route that needs what its source cannot do, unless it is switched off', async () => {
  const stage = await world.stage({ webhook: false });
  await world.api.saveProject({ body: { id: 'alerts', provider: 'webhook' } });
  const save = (projectId, fields) => world.api.saveRoute({ body: aRoute(projectId, stage.agent.profile, fields) });
  await expect(save('alerts', { type: 'pr_event' })).rejects.toMatchObject({
    status: 400,
    details: [
      {
        path: 'trigger.type',
        message: 'project "alerts" is a webhook project, which raises no pr_event event. It raises webhook',
      },
    ],
  });
  await expect(save(stage.id, { outcome: { onFailure: { state: 'Done' } } })).rejects.toMatchObject({
    details: [{ path: 'outcome.onFailure.state', message: 'must be open or closed on GitHub' }],
  });
  expect((await save('alerts', { type: 'pr_event', enabled: false })).warnings).toMatchObject([
    { path: 'trigger.type' },
  ]);
});

describe('repositories with one name on two servers', () => {
  it('have items of their own, which a URL tells apart', async () => {
    const stage = await world.stage({ webhook: false });
    const abroad = await namesakeOf(stage);
    for (const { repo } of [stage, abroad]) repo.openIssue({ title: 'The first' });
    const ref = `acme/${stage.id}#1`;
    await world.api.resync();
    const { items } = await eventually(async () => {
      const explained = await world.api.explain({ query: { ref } });
      expect(explained.items).toHaveLength(2);
      return explained;
    });
    for (const { url, projectId } of items)
      expect((await world.api.explain({ query: { ref: url } })).items).toMatchObject([{ projectId }]);
    const [{ id: orgId }] = await world.product.sql`SELECT id FROM organizations`;
    expect(new Set((await world.product.get(Items).byRef(orgId, ref)).map(({ key }) => key)).size).toBe(2);
  });

  it("check a cited pull request on the item's server, against the agent's account there", async () => {
    const stage = await world.stage({ webhook: false });
    const abroad = await namesakeOf(stage);
    const accounts = [
      { provider: 'github', host: hostOf(world.github), id: 'home-bot' },
      { provider: 'github', host: hostOf(other), id: 'abroad-bot' },
    ];
    const say = ['sh', '-c', 'head -n 1'];
    await world.configure({ agents: [{ profile: 'citer', executor: 'command', command: say, accounts }] });
    await eventually(async () =>
      expect((await world.api.listAgents()).agents).toContainEqual(
        expect.objectContaining({ accounts, githubLogin: 'home-bot' }),
      ),
    );
    const execution = { verify: ['pull-request'], fixAttempts: 0 };
    await world.api.saveRoute({
      body: aRoute(abroad.id, 'citer', { match: labelled('go'), prompt: '{{ticket.title}}', execution }),
    });

    const urlOf = (server, repo, by) => {
      if (by) server.addUser(by);
      return `${server.url}/acme/${stage.id}/pull/${repo.openPull({ title: 'The work', by }).number}`;
    };
    const cases = [
      [() => urlOf(other, abroad.repo, 'abroad-bot'), 'verified'],
      [() => urlOf(world.github, stage.repo, 'abroad-bot'), 'failed'],
      [() => urlOf(other, abroad.repo, 'home-bot'), 'failed'],
    ];
    for (const [index, [open, verdict]] of cases.entries()) {
      const { number } = abroad.repo.openIssue({ title: `Opened ${open()}`, labels: ['go'] });
      await world.api.resync();
      const runs = await endedRunsOf(abroad.id, index + 1);
      expect(runs.find(({ triggerRef }) => triggerRef.endsWith(`#${number}`)).verdict).toBe(verdict);
    }
  });

  it("are each worked on in their own clone, and never in the other's", async () => {
    const stage = await world.stage({ webhook: false });
    const abroad = await namesakeOf(stage);
    const repositories = Object.entries({ home: world.github, abroad: other }).map(([name, { url }]) => {
      const clone = new GitRepository();
      onTestFinished(() => clone.remove());
      const remote = `${url}/acme/${stage.id}.git`;
      clone.git('config', `url.${clone.git('remote', 'get-url', 'origin')}.insteadOf`, remote);
      clone.git('remote', 'set-url', 'origin', remote);
      return { name, path: clone.path };
    });
    const agent = (profile, own) => ({ profile, executor: 'command', command: ['pwd'], repositories: own });
    await world.configure({ repositories, agents: [agent('both', ['home', 'abroad']), agent('homely', ['home'])] });
    for (const profile of ['both', 'homely'])
      await world.api.saveRoute({ body: aRoute(abroad.id, profile, { match: labelled(profile) }) });
    for (const label of ['both', 'homely']) abroad.repo.openIssue({ title: label, labels: [label] });
    await world.api.resync();

    const runs = await endedRunsOf(abroad.id, 2);
    const runOf = (profile) => runs.find(({ agentProfile }) => agentProfile === profile);
    expect(runOf('both')).toMatchObject({ status: 'completed', summary: expect.stringContaining('/lanes/abroad/') });
    expect(runOf('homely')).toMatchObject({
      status: 'failed',
      error: expect.stringContaining(`must lead to ${other.url}/acme/`),
    });
  });
});
