import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { processTable } from '#runner/processes';
import { GithubSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { GitRepository } from '../support/git-repository.js';
import { PlannedAgent } from '../support/planned-agent.js';
import { launch, Product } from '../support/product.js';
import { prepareRunner } from '../support/remote-runner.js';
import { scratchFolder } from '../support/storage.js';
import { aRoute, COMMENT, labelled } from '../support/world.js';

// One server and one runner, as separate processes. Each test stops the runner, and leaves it running again.
const notes = scratchFolder();
const coders = ['claude', 'codex', 'opencode', 'acp'].map((name) => new PlannedAgent(name, { repositories: ['shop'] }));
const laneless = new PlannedAgent('claude', { profile: 'laneless' });
let github, shop, repo, server, runner, api;

/** Shell that notes its step, and hangs there for as long as the file `hold-STEP` exists. */
const step = (name) => `echo $$ >> ${notes}/${name}; while [ -e ${notes}/hold-${name} ]; do sleep 0.1; done`;
const timesAt = (name) => readFileSync(join(notes, name), 'utf8').trim().split('\n').map(Number);
const release = (name) => rmSync(join(notes, `hold-${name}`));
function hold(name) {
  rmSync(join(notes, name), { force: true });
  writeFileSync(join(notes, `hold-${name}`), '');
}

function configure(agents = [...coders, laneless].map(({ config }) => config)) {
  const script = { profile: 'script', executor: 'command', command: ['sh', '-c', `${step('script')}; echo Finished.`] };
  const repository = repo.config({
    push: true,
    github: 'acme/shop',
    setup: step('setup'),
    gates: { test: `${step('gate')}; sh check.sh` },
  });
  runner.writeConfig({ agents: [...agents, script], repositories: [repository] });
}

beforeAll(async () => {
  github = await GithubSimulator.start();
  shop = github.addRepo('acme', 'shop');
  repo = new GitRepository();
  writeFiles(repo.remote, { 'hooks/pre-receive': `#!/bin/sh\n${step('push')}\n` });
  server = await Product.start({ verb: 'server' });
  api = server.api;
  runner = await prepareRunner(server, 'mini', []);
  configure();
  await runner.start();
});

afterAll(async () => {
  await Promise.all([runner?.stop(), server?.kill(), github?.close()]);
  repo.remove();
});

const isAlive = async (pid) => (await processTable.find(pid))?.isZombie === false;
const runLike = (id, shape) =>
  eventually(async () => {
    const { run } = await api.getRun({ path: { id } });
    expect(run).toMatchObject(shape);
    return run;
  });
const runsOf = async (ref) => (await api.listRuns()).runs.filter(({ triggerRef }) => triggerRef === ref);

async function assign(agent, execution = {}) {
  const { card } = await api.createCard({ body: { title: 'Write the page', assignee: { agent }, execution } });
  return { ref: card.ref, id: await eventually(async () => (await runsOf(card.ref))[0].id) };
}

const DRAFT = { commands: ['echo draft > page.txt'], hangs: true };
const COMMIT = { commands: ['git add page.txt && git commit -qm "Write the page"'], answer: 'Written.' };

/** Resolves once the agent's first tool has run, and the journal has its session. */
async function atWork(agent, id) {
  const pids = await agent.hanging();
  await eventually(async () => {
    const { events } = await api.listRunEvents({ path: { id } });
    expect(events.filter(({ kind }) => kind === 'command')).toHaveLength(2);
    const record = JSON.parse(readFileSync(join(runner.dataDir, 'runner/runs', `${id}.json`), 'utf8'));
    expect(JSON.stringify(record.begun)).toContain(agent.sessions[0]);
  });
  return pids;
}

it.each(['SIGTERM', 'SIGINT', 'SIGKILL'])(
  'after %s, each coding agent goes on in its folder and session',
  async (signal) => {
    for (const coder of coders) coder.plan(DRAFT, COMMIT);
    laneless.plan(DRAFT, { commands: ['grep draft page.txt'], answer: 'Written.' });
    const agents = [...coders, laneless];
    const runs = await Promise.all(
      agents.map((agent) => assign(agent.config.profile, agent === laneless ? {} : { verify: ['auto'] })),
    );
    const pids = (await Promise.all(agents.map((agent, index) => atWork(agent, runs[index].id)))).flat();

    await runner.stop(signal);
    if (signal !== 'SIGKILL') {
      await runLike(runs[0].id, { status: 'running', statusReason: expect.stringMatching(/is resumed when/) });
      expect(await Promise.all(pids.map(isAlive))).not.toContain(true);
    }
    await runner.start();

    for (const [index, agent] of agents.entries()) {
      const { id, ref } = runs[index];
      const run = await runLike(id, { status: 'completed', error: null });
      expect([agent.sessions.length, (await runsOf(ref)).length]).toEqual([1, 1]);
      expect(agent.prompts[1]).toMatch(/^A restart/);
      expect(agent.prompts[1].endsWith(`\n\n${agent.prompts[0]}`)).toBe(true);
      if (agent !== laneless) expect(run.receipt).toMatchObject({ verdict: 'verified', commits: [{}] });
    }
    expect(await Promise.all(pids.map(isAlive))).not.toContain(true);
  },
);

it('a run stopped in its agent, set-up, gate and push, and given another CLI meanwhile, leaves one comment', async () => {
  const [claude, codex] = coders;
  claude.plan(DRAFT);
  codex.plan(COMMIT);
  const steps = ['setup', 'gate', 'push'];
  const { token } = github.maintainer;
  const project = {
    id: 'shop',
    provider: 'github',
    apiUrl: github.url,
    token,
    filters: { owner: 'acme', repo: 'shop' },
  };
  await api.saveProject({ body: project });
  const execution = { verify: ['auto'], lane: { push: true } };
  await api.saveRoute({ body: aRoute('shop', 'claude', { match: labelled('agent'), execution, outcome: COMMENT }) });
  const issue = shop.openIssue({ title: 'Write the page', labels: ['agent'] });
  await api.resync();
  const id = await eventually(async () => (await runsOf(`acme/shop#${issue.number}`))[0].id);
  await atWork(claude, id);
  // Only now, since the set-up has also run before the agent.
  steps.forEach(hold);
  await runner.stop();
  configure([{ ...codex.config, profile: 'claude' }]);

  for (const name of steps) {
    await runner.start();
    const [pid] = await eventually(() => timesAt(name));
    await runner.stop();
    await eventually(async () => expect(await isAlive(pid)).toBe(false));
    release(name);
  }
  configure();
  await runner.start();

  const { receipt } = await runLike(id, { status: 'completed' });
  expect(receipt).toMatchObject({ verdict: 'verified', lane: { isPushed: true } });
  expect([repo.remoteGit('show', `${receipt.lane.branch}:page.txt`), codex.prompts.length]).toEqual(['draft', 1]);
  await eventually(() => expect(issue.comments.map(({ body }) => body)).toEqual([expect.stringContaining('Written.')]));
});

it.each([false, true])('a cancel while the runner is away starts no agent again (force: %s)', async (force) => {
  const { id } = await assign(laneless.plan(DRAFT, {}).config.profile);
  const [, tool] = await atWork(laneless, id);
  await runner.kill();
  await api.cancelRun({ path: { id }, body: { force } });
  await runner.start();
  await runLike(id, { status: 'canceled' });
  await eventually(() => expect(existsSync(join(runner.dataDir, 'runner/runs', `${id}.json`))).toBe(false));
  expect([laneless.prompts.length, await isAlive(tool)]).toEqual([1, false]);
});

it('resumes a run whose checkpoint is of the first release, with no session and no note of its lane', async () => {
  const [claude] = coders;
  const { id } = await assign(claude.plan(DRAFT, COMMIT).config.profile, { verify: ['auto'] });
  await atWork(claude, id);
  await runner.kill();
  const file = join(runner.dataDir, 'runner/runs', `${id}.json`);
  const record = JSON.parse(readFileSync(file, 'utf8'));
  const { lane, executor } = record.begun.checkpoint;
  const { repository, turn, place } = lane;
  record.begun.checkpoint = { lane: { repository, turn, place }, executor: { leader: executor.leader } };
  writeFileSync(file, JSON.stringify(record));
  await runner.start();
  await runLike(id, { status: 'completed', receipt: { verdict: 'verified' } });
  expect(claude.prompts[1]).toContain('You are in a git checkout');
});

describe('a command', () => {
  async function stopWhileItRuns() {
    hold('script');
    const { id } = await assign('script');
    await eventually(() => timesAt('script'));
    const stop = launch(['stop'], runner.env);
    await eventually(() => expect(stop.stderr).toMatch(/Waiting up to 15 s for running commands/));
    return { id, stop };
  }

  it('gets time to finish at a stop, which says so', async () => {
    const { id, stop } = await stopWhileItRuns();
    release('script');
    expect(await stop.exited).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Stopped/) });
    await runLike(id, { status: 'completed' });
    await runner.start();
  });

  it('is ended by a second stop, and is not run again', async () => {
    const { id, stop } = await stopWhileItRuns();
    expect((await launch(['stop'], runner.env).exited).code).toBe(0);
    await stop.exited;
    expect(runner.log).toContain('Stopping without further wait');
    await runner.start();
    await runLike(id, { status: 'failed', error: expect.stringMatching(/stopped before the command had finished/) });
    expect(timesAt('script')).toHaveLength(1);
  });
});
