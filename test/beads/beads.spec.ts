import { randomBytes } from 'node:crypto';
import { createParallax } from '#sdk';
import { BeadsSimulator } from '#simulators';
import { callCli } from '../support/call-cli.js';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { launch } from '../support/product.js';
import { prepareRunner } from '../support/remote-runner.js';
import { scratchFolder } from '../support/storage.js';
import { hermesAgent, labelled, latch, Stage, useWorld } from '../support/world.js';

const bd = await BeadsSimulator.start();
const stores = Array.from({ length: 28 }, (_, index) => bd.addStore(`s${index}`));
const entryOf = ({ path }, name, fields = {}) => ({ name, path, command: bd.command, ...fields });
const world = useWorld({
  idleAgents: 33,
  // Every call of bd forks the runner, which costs far more in a process that also holds a server.
  runner: {
    env: { PATH: `${bd.binDir}:${process.env.PATH}` },
    config: { beads: stores.map((store, index) => entryOf(store, `store-${index}`)) },
  },
});
afterEach(() => {
  Object.assign(bd, { faults: [], version: '1.0', shape: 'array', hasDolt: true });
  expect(bd.overlaps).toBe(0);
});
afterAll(() => bd.close());

let used = 0;

class BeadStage extends Stage {
  /** A store of its own, which is polled only when asked. `seed` fills it before it is watched. */
  static async open(seed = () => undefined, route = {}) {
    const stage = new BeadStage(world, `store-${used}`);
    stage.store = stores[used++];
    stage.bead = seed(stage.store);
    if (route) await stage.route(route);
    await stage.save();
    await stage.polledAfter();
    return stage;
  }

  save() {
    return this.api.saveProject({
      body: { id: this.id, provider: 'beads', filters: { store: this.id }, pollSeconds: 3600 },
    });
  }

  written() {
    return eventually(async () => expect(await this.pendingEffects()).toEqual([]));
  }
}

const oneBead = (store) => store.add({ title: 'Fix the till', description: 'It rounds down.' });
const becomes = (bead, shape) => eventually(() => expect(bead).toMatchObject(shape));

async function sayStuck({ profile }, reason) {
  const { key } = await world.api.createKey({ body: { scope: 'agent', agentProfile: profile } });
  await createParallax({ baseUrl: world.product.url, apiKey: key }).agentSayStuck({ body: { reason } });
}

it.each([
  { version: '0.62', shape: 'object' },
  { version: '1.0', shape: 'array' },
  { version: '1.0', shape: 'envelope' },
])(
  'claims a ready bead and closes it with the evidence, once, though replies are lost ($version, $shape)',
  async (kind) => {
    Object.assign(bd, kind);
    bd.faults = [/--claim/, /^close/].map((match) => ({ match, acts: true, error: 'connection reset' }));
    const stage = await BeadStage.open(oneBead, {
      prompt: '{{ticket.ref}} {{ticket.body}}',
      guard: { refire: 'per-change' },
    });
    const { bead, agent } = stage;
    const run = await agent.run();
    const [{ id }] = await stage.runs();
    expect(bead).toMatchObject({ status: 'in_progress', assignee: `${agent.profile}@${id}` });
    expect(run.prompt).toContain(`${stage.id}#${bead.id} It rounds down.`);

    await stage.poll();
    expect((await stage.api.listBeads()).claimed).toMatchObject([{ ref: `${stage.id}#${bead.id}` }]);
    run.complete('It rounds to even now: --force $(reboot)');
    await becomes(bead, { status: 'closed' });
    await stage.written();
    await stage.poll();
    expect(bead.closeReason).toMatch(/It rounds to even now: --force \$\(reboot\)\n\n---\n\*\*Unverified/);
    expect(bead.comments).toEqual([]);
    expect(await stage.runs()).toMatchObject([{ status: 'completed', effectError: null }]);
    expect(await stage.events({ type: 'item.gone' })).toEqual([]);
  },
);

it('starts a blocked bead only once its blocker is closed, and says why it waits', async () => {
  const stage = await BeadStage.open(
    (store) => {
      const [first, second] = ['First', 'Second'].map((title) => store.add({ title }));
      second.blockers.push(first);
      return second;
    },
    { prompt: '{{ticket.title}}', outcome: { labels: { add: ['-x, "y"'] } } },
  );
  const first = await stage.agent.run();
  expect(await stage.queue()).toEqual([]);
  const { stdout } = await world.product.cli('explain', `${stage.id}#${stage.bead.id}`);
  expect(stdout).toContain('the bead is not ready: it is blocked');
  first.complete('Done.');
  expect((await stage.agent.run(2)).prompt).toContain('Second');
  await becomes(stage.store.beads[0], { labels: ['-x, "y"', 'parallax:done'] });
  (await stage.agent.run(2)).complete('Done.');
  await becomes(stage.bead, { labels: ['-x, "y"', 'parallax:done'] });
});

it('does not start the agent on a bead that someone claims first, and takes it up once it is free', async () => {
  const stage = await BeadStage.open((store) => {
    const bead = oneBead(store);
    bd.faults = [{ match: /--claim/, before: () => bead.claim('maria') }];
    return bead;
  });
  await stage.runLike({ status: 'canceled', error: expect.stringContaining('claimed by maria'), effectError: null });
  await stage.settle();
  expect(stage.agent.runs()).toEqual([]);
  expect(stage.bead).toMatchObject({ assignee: 'maria', labels: [], comments: [] });

  stage.bead.edit({ status: 'open', assignee: '' });
  await stage.poll();
  (await stage.agent.run()).complete('Done.');
  await becomes(stage.bead, { labels: ['parallax:done'] });
});

it('reopens the bead of a failed run with one note, and runs it again only when asked', async () => {
  bd.faults = [{ match: /^comments add/, acts: true, error: 'database is locked' }];
  const stage = await BeadStage.open(oneBead, {
    match: { state: { any: ['open'] } },
    guard: { refire: 'while-matched' },
  });
  await stage.route({ type: 'comment', match: { command: '/never' } });
  (await stage.agent.run()).fail('The till is on fire');
  await becomes(stage.bead, { status: 'open', assignee: '', labels: ['parallax:failed'] });
  await stage.settle();
  expect(stage.bead.comments).toMatchObject([{ text: expect.stringContaining('The till is on fire') }]);
  expect((await stage.events({ type: 'comment' })).filter(({ actor }) => actor !== 'parallax')).toEqual([]);
  const runs = await stage.runs();
  expect(runs).toHaveLength(1);

  await stage.api.retryRun({ path: { id: runs[0].id } });
  (await stage.agent.run(2)).complete('Out.');
  await becomes(stage.bead, { status: 'closed', labels: ['parallax:done'] });
});

it('files one linked bead for a stuck agent, and starts again once that is closed', async () => {
  bd.faults = [/^create/, /^dep add/].map((match) => ({ match, acts: true, error: 'connection reset' }));
  const stage = await BeadStage.open(oneBead);
  const { bead, agent, store } = stage;
  const run = await agent.run();
  for (const reason of ['--no key', 'Still no key']) await sayStuck(agent, reason);
  run.complete('I gave up.');
  await becomes(bead, { status: 'open', assignee: '', labels: [] });
  await stage.settle();
  expect(store.beads).toMatchObject([bead, { description: expect.stringContaining('--no key'), status: 'open' }]);
  expect(bead.blockers).toEqual([store.beads[1]]);
  expect((await world.product.cli('status')).stdout).toMatch(new RegExp(`stuck bead.*\n.*#${store.beads[1].id}`, 'i'));
  expect(await stage.runs()).toHaveLength(1);

  store.beads[1].close();
  await stage.poll();
  (await agent.run(2)).complete('Done.');
  await becomes(bead, { status: 'closed', labels: ['parallax:done'] });
});

it('starts a stuck run that failed again, if the linked bead was closed before the run ended', async () => {
  const stage = await BeadStage.open(oneBead, {});
  const { agent, store } = stage;
  const run = await agent.run();
  await sayStuck(agent, 'No key');
  await eventually(() => expect(stage.bead.blockers).toHaveLength(1));
  await stage.written();
  store.beads[1].close();
  run.fail('I gave up.');
  (await agent.run(2)).complete('Done.');
  await becomes(stage.bead, { status: 'closed', labels: ['parallax:done'] });
});

it('frees the agent while bd keeps failing a claim, and loses neither the bead nor the trigger', async () => {
  const stage = await BeadStage.open(oneBead, null);
  const lockUp = () => void bd.faults.push({ match: /^show/, error: 'database is locked', times: 1000 });
  bd.faults = [{ match: /--claim/, before: lockUp, acts: true, error: 'connection reset' }];
  await stage.route();
  await stage.runLike({ status: 'canceled', error: expect.stringContaining('database is locked') });
  await stage.queueLike([{ status: 'waiting' }]);
  expect(stage.agent.runs()).toEqual([]);
  bd.faults = [];
  (await stage.agent.run()).complete('Done.');
  await becomes(stage.bead, { status: 'closed', labels: ['parallax:done'] });
});

it("starts none of a workflow's steps until the claim has landed", async () => {
  const stage = await BeadStage.open((store) => [oneBead(store), oneBead(store)], null);
  const [lost, won] = stage.bead;
  const steps = [{ name: 'fix', type: 'agent', agent: stage.agent.profile, prompt: '{{input}}', wait: true }];
  await stage.api.saveWorkflow({ body: { id: 'beads', name: 'Beads', steps } });
  const stepIsMade = () =>
    stage.runLike({ agentProfile: stage.agent.profile, statusReason: 'Waiting for the bead to be claimed.' }, 2);
  bd.faults = [{ match: /--claim/, before: () => stepIsMade().then(() => lost.claim('maria')) }];
  await stage.route({ target: { workflowId: 'beads' }, match: labelled('go') });
  lost.edit({ labels: ['go'] });
  await stage.api.resync();
  await stage.runLike({ agentProfile: 'workflow:beads', status: 'canceled' });
  expect(stage.agent.runs()).toEqual([]);

  won.edit({ labels: ['go'] });
  await stage.api.resync();
  (await stage.agent.run()).complete('Done.');
  await becomes(won, { status: 'closed', labels: ['go', 'parallax:done'] });
  expect(lost).toMatchObject({ assignee: 'maria', labels: ['go'], comments: [] });
});

it('stops the run and drops the request of beads that were closed outside', async () => {
  const stage = await BeadStage.open((store) => [oneBead(store), oneBead(store)]);
  await stage.agent.run();
  const [request] = await stage.queueLike([{ status: 'waiting' }]);
  for (const bead of stage.bead) bead.close('Not needed');
  await stage.poll();
  await stage.runLike({ status: 'canceled', error: 'Stopped, since the bead was closed.' });
  await stage.written();
  expect((await stage.api.getRequest({ path: { id: request.id } })).request.status).toBe('dropped');
  expect(stage.bead).toMatchObject(Array(2).fill({ status: 'closed', closeReason: 'Not needed', labels: [] }));
  expect(stage.agent.runs()).toHaveLength(1);
});

const explain = async (stage, bead) => (await world.product.cli('explain', `${stage.id}#${bead.id}`)).stdout;

it('hands out the child of an epic, and no bead that is not work until its type is changed', async () => {
  const stage = await BeadStage.open(
    (store) => {
      const [epic, decision] = ['epic', 'decision'].map((type) => store.add({ title: 'No work', type }));
      return { epic, decision, child: store.add({ title: 'Child', type: 'bug', parent: epic }) };
    },
    { prompt: '{{ticket.issueType}}: {{ticket.title}}' },
  );
  const { epic, decision } = stage.bead;
  const run = await stage.agent.run();
  expect([run.prompt, await stage.queue()]).toEqual([expect.stringMatching(/^bug: Child/), []]);
  expect(await explain(stage, epic)).toMatch(/match\.issueType names/);
  run.complete('Done.');
  await becomes(epic, { status: 'closed', closeReason: 'all steps complete', labels: [] });
  await stage.settle();
  expect(await stage.runs()).toMatchObject([{ status: 'completed', effectError: null }]);

  decision.edit({ type: 'task' });
  await stage.poll();
  (await stage.agent.run(2)).complete('Done.');
  await becomes(decision, { status: 'closed', labels: ['parallax:done'] });
});

it('gives an epic to the route that names its type, and leaves it open for the children that the run filed', async () => {
  const stage = await BeadStage.open((store) => (oneBead(store), store.add({ title: 'Big', type: 'epic' })), {
    match: { issueType: { any: ['Epic'] } },
  });
  const run = await stage.agent.run();
  stage.store.add({ title: 'Part', parent: stage.bead });
  run.complete('Split it.');
  await becomes(stage.bead, { status: 'open', assignee: '', labels: ['parallax:done'] });
  await stage.settle();
  expect(stage.bead.comments).toMatchObject([{ text: expect.stringContaining('Split it.') }]);
  expect(await stage.runs()).toMatchObject([{ status: 'completed', effectError: null }]);
});

it("works on a child that was filed with its parent's marker", async () => {
  const stage = await BeadStage.open(oneBead);
  const run = await stage.agent.run();
  await stage.written();
  const child = stage.store.add({ title: 'Part', parent: stage.bead });
  expect(child.labels).toEqual(['parallax:in-progress']);
  run.complete('Filed the rest.');
  (await stage.agent.run(2)).complete('Done.');
  await becomes(child, { status: 'closed', labels: ['parallax:done'] });
});

it('leaves no failed write for a bead that was deleted in mid-run, whether or not a poll saw that first', async () => {
  const stage = await BeadStage.open((store) => [oneBead(store), oneBead(store)], {
    outcome: { labels: { add: ['seen'] }, assignee: 'maria' },
  });
  const deleteClaimed = async (count) => {
    const run = await stage.agent.run(count);
    await stage.written();
    stage.store.delete(stage.store.beads.find(({ assignee }) => assignee));
    return run;
  };
  await deleteClaimed(1);
  await stage.poll();
  (await deleteClaimed(2)).complete('Done.');
  await eventually(async () => expect(await stage.events({ type: 'item.gone' })).toHaveLength(2));
  await stage.written();
  expect(await stage.runs()).toMatchObject(Array(2).fill({ effectError: null }));
  expect((await stage.runs()).map(({ status }) => status).sort()).toEqual(['canceled', 'completed']);
  expect((await stage.api.listEffects({ query: { status: 'failed' } })).effects).toEqual([]);
});

it('works on a bead once more each time that it is reopened, whoever closed it', async () => {
  bd.version = '0.62';
  const stage = await BeadStage.open(oneBead);
  const { bead, agent } = stage;
  (await agent.run()).complete('Done.');
  await becomes(bead, { status: 'closed', assignee: '', labels: ['parallax:done'] });
  await stage.written();

  bead.reopen();
  await stage.poll();
  await agent.run(2);
  const holder = bead.assignee;
  bead.close('Not needed');
  await stage.poll();
  await becomes(bead, { status: 'closed', closeReason: 'Not needed', assignee: '', labels: [] });
  await stage.written();

  // The name of a run that is over does not hold the bead.
  bead.edit({ assignee: holder });
  bead.reopen();
  await stage.poll();
  (await agent.run(3)).complete('Done again.');
  await becomes(bead, { closeReason: expect.stringContaining('Done again.'), labels: ['parallax:done'] });
  await stage.settle();
  expect(await stage.runs()).toHaveLength(3);
});

it('stops the run of a bead that was closed, though a write of ours lands on it during the poll', async () => {
  const marking = latch();
  const stage = await BeadStage.open();
  const bead = oneBead(stage.store);
  bd.faults = [{ match: /parallax:in-progress/, after: () => marking.opened }];
  await stage.poll();
  await stage.agent.run();
  await becomes(bead, { labels: ['parallax:in-progress'] });

  bead.close('Not needed');
  await stage.api.resync();
  await eventually(async () => {
    const lists = await world.product.sql`
      SELECT 1 FROM store_calls WHERE store = ${stage.id} AND operation->>'type' = 'list'`;
    expect(lists).not.toEqual([]);
  });
  marking.open();
  await becomes(bead, { status: 'closed', assignee: '', labels: [] });
  expect(await stage.runs()).toMatchObject([{ status: 'canceled' }]);
});

it('says why bd does not list a bead as ready, and starts a deferred one when its time has come', async () => {
  const stage = await BeadStage.open((store) => {
    const later = store.add({ title: 'Later', type: 'epic', deferUntil: '2999-01-01T00:00:00Z' });
    return [later, store.add({ title: 'Child', parent: later }), store.add({ title: 'Steps', type: 'molecule' })];
  });
  const [later, child, molecule] = stage.bead;
  for (const bead of [later, child]) expect(await explain(stage, bead)).toContain('not ready: it is deferred');
  expect(await explain(stage, molecule)).toContain('bd never lists one of the type molecule as ready');
  later.deferUntil = '2020-01-01T00:00:00Z';
  await stage.poll();
  (await stage.agent.run()).complete('Done.');
  await becomes(child, { status: 'closed', labels: ['parallax:done'] });
});

it.each([{ status: 'open', assignee: '' }, { status: 'open' }])(
  'stops the run of a bead that is freed with %j, and does not take the bead back',
  async (freeing) => {
    const stage = await BeadStage.open(oneBead);
    await stage.agent.run();
    await stage.written();
    stage.bead.edit(freeing);
    await stage.poll();
    await stage.runLike({ status: 'canceled' });
    await becomes(stage.bead, { status: 'open', assignee: '', labels: [] });
    await stage.settle();
    expect(await stage.runs()).toHaveLength(1);
  },
);

it('has preflight try each store, and name dolt when bd lacks it', async () => {
  const beads = [entryOf(bd.addStore('tried'), 'good'), entryOf({ path: bd.binDir }, 'empty')];
  const dataDir = writeFiles(scratchFolder(), { 'parallax.yaml': JSON.stringify({ beads }) });
  const findings = async () => {
    const { stdout } = await callCli(['preflight', '--json'], {
      HOME: dataDir,
      PARALLAX_DATA_DIR: dataDir,
      PATH: bd.binDir,
    });
    return JSON.parse(stdout).checks.filter(({ subject }) => /^(beads|bd)/.test(subject));
  };
  expect(await findings()).toMatchObject([
    { subject: 'beads store good', status: 'ok' },
    { status: 'failed', code: 'unusable', detail: expect.stringContaining('no beads database') },
  ]);
  Object.assign(bd, { version: '0.62', hasDolt: false });
  const fix = expect.stringContaining('Install dolt');
  expect(await findings()).toMatchObject([
    ...Array(2).fill({ status: 'failed', code: 'no_dolt', fix }),
    { subject: 'bd', status: 'warning', fix },
  ]);
});

it('leaves a bead open while its question is, and closes it once a reply has been acted on', async () => {
  const stage = await BeadStage.open(oneBead);
  (await stage.agent.run()).complete('PARALLAX_QUESTION: Round up?');
  const comments = [{ text: expect.stringContaining('Round up?') }];
  await becomes(stage.bead, { status: 'open', assignee: '', labels: ['parallax:needs-answer'], comments });
  await stage.settle();
  stage.bead.comment('To the nearest cent.');
  await stage.poll();
  const resumed = await stage.agent.run(2);
  expect(resumed.prompt).toContain('To the nearest cent.');
  resumed.complete('Done.');
  await becomes(stage.bead, { status: 'closed', labels: ['parallax:done'] });
  await stage.written();
});

it('hears a comment on a ready bead, and answers it without claiming the bead', async () => {
  const stage = await BeadStage.open(oneBead, {
    type: 'comment',
    prompt: '{{comment.body}}',
    outcome: { postComment: { target: 'ticket' } },
  });
  stage.bead.comment('How long?');
  await stage.poll();
  (await stage.agent.run()).complete('A day.');
  await becomes(stage.bead, { status: 'open', comments: [{}, { text: expect.stringContaining('A day.') }] });
  await stage.settle();
  expect(await stage.runs()).toHaveLength(1);
});

it('reads a store larger than one request, and takes no failure of bd for a deletion', async () => {
  const stage = await BeadStage.open(
    (store) => {
      for (let count = 0; count < 60; count++)
        store.add({ title: 'Big', description: randomBytes(20_000).toString('hex') });
    },
    { match: labelled('never') },
  );
  expect(await stage.project()).toMatchObject({ openItems: 60 });

  bd.faults = [{ match: /^list/, stdout: 'panic: nil map' }];
  await stage.api.resync();
  await eventually(async () =>
    expect((await stage.project()).lastError).toBe('bd list printed no JSON: panic: nil map'),
  );
  const [, ...kept] = stage.store.beads;
  stage.store.beads = kept;
  const asked = latch();
  bd.faults = [
    { match: /^show/, error: 'database not found' },
    { match: /^show/, before: () => asked.opened },
  ];
  await stage.api.resync();
  await eventually(() => expect(bd.faults[1].times).toBe(0));
  expect(await stage.project()).toMatchObject({ openItems: 60, lastError: null });
  asked.open();
  await eventually(async () => expect(await stage.project()).toMatchObject({ openItems: 59 }));
});

describe('parallax spawn', () => {
  const spawn = (...args) => world.product.cli('spawn', ...args);
  const ownBeads = () => bd.stores.find(({ path }) => path.startsWith(world.runner.dataDir)).beads;

  it("keeps the task in a store of its own, shows the agent's channel and prints the result", async () => {
    const agent = world.agent();
    // A process of its own, since another verb is called meanwhile.
    const args = ['spawn', agent.profile, '--', '--help me\nwith the till'];
    const cli = launch(args, { PARALLAX_DATA_DIR: world.product.dataDir }).exited;
    const run = await agent.run();
    const bead = ownBeads().at(-1);
    expect(bead).toMatchObject({ title: '--help me', description: '--help me\nwith the till', status: 'in_progress' });
    await eventually(async () => expect((await world.api.listBeads()).claimed).toHaveLength(1));
    expect((await world.product.cli('status')).stdout).toMatch(new RegExp(`claimed bead.*\n.*#${bead.id}`, 'i'));
    await world.api.sendMessage({ path: { name: agent.profile }, body: { body: 'Halfway' } });
    run.complete('It is fixed.');
    expect(await cli).toMatchObject({
      code: 0,
      stdout: 'It is fixed.\n',
      stderr: expect.stringContaining('Halfway'),
    });
    expect(bead.status).toBe('closed');

    bead.reopen();
    await world.api.resync();
    (await agent.run(2)).complete('Now it is.');
    await becomes(bead, { closeReason: expect.stringContaining('Now it is.'), assignee: '' });
  });

  it('exits 1 when the run fails, and makes one task of a repeated request', async () => {
    const agent = world.agent();
    const cli = spawn(agent.profile, 'Try', '--json');
    (await agent.run()).fail('No luck');
    const { code, stdout } = await cli;
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { task: { keptIn: 'beads' }, run: { status: 'failed' } }]);
    expect(ownBeads().at(-1)).toMatchObject({ status: 'open', assignee: '' });

    const body = { agentProfile: agent.profile, task: 'Once', idempotencyKey: 'same' };
    bd.faults = [{ match: /^create/, acts: true, error: 'connection reset' }];
    await expect(world.api.createTask({ body })).rejects.toMatchObject({ code: 'store_failed' });
    const [first, second] = await Promise.all([1, 2].map(() => world.api.createTask({ body })));
    expect(second).toEqual(first);
    (await agent.run(2)).complete('Done.');
    await eventually(() =>
      expect(ownBeads().filter(({ title }) => title === 'Once')).toMatchObject([{ status: 'closed' }]),
    );
  });

  it('exits 3 for a stuck agent, whose task goes on once it is helped, and ends when it is closed outside', async () => {
    const agent = world.agent();
    const cli = spawn(agent.profile, 'Open the safe');
    const run = await agent.run();
    await sayStuck(agent, 'No key');
    run.complete('I gave up.');
    expect(await cli).toMatchObject({ code: 3, stderr: expect.stringContaining('is stuck: No key') });

    const [bead, stuck] = ownBeads().slice(-2);
    stuck.close();
    await world.api.resync();
    await agent.run(2);
    bead.close();
    await world.api.resync();
    await eventually(async () => {
      const { runs } = await world.api.listRuns({ query: { agentProfile: agent.profile } });
      expect(runs.map(({ status }) => status).sort()).toEqual(['canceled', 'completed']);
    });
  });

  it("uses the board for an agent whose runner has no bd, and shows that runner's outages on its store's project", async () => {
    const store = bd.addStore('far');
    const runner = await prepareRunner(world.product, 'far', []);
    runner.writeConfig({
      agents: [hermesAgent(world.hermes, 'far')],
      beads: [entryOf(store, 'far', { timeoutSeconds: 3 })],
    });
    runner.env.PATH = '';
    const lastError = async () => (await world.api.getProject({ path: { id: 'far' } })).project.lastError;
    expect((await world.product.cli('projects', 'add', 'far', '--beads', 'far')).stdout).toContain(
      'watches beads store far',
    );
    await eventually(async () => expect(await lastError()).toContain('No runner in contact has the beads store "far"'));

    bd.faults = [{ match: /^list/, before: () => latch().opened }];
    await runner.start();
    try {
      const cli = spawn('far', 'Tidy up');
      (
        await eventually(() => (expect(world.hermes.runsOf('far')).toHaveLength(1), world.hermes.runsOf('far')[0]))
      ).complete('Tidy.');
      expect(await cli).toMatchObject({
        code: 0,
        stdout: 'Tidy.\n',
        stderr: expect.stringContaining('goes on the board'),
      });
      await eventually(async () => expect(await lastError()).toBe('bd list took more than 3 s.'));
      await world.api.resync();
      await eventually(async () => expect(await lastError()).toBeNull());
    } finally {
      await runner.kill();
    }
  });
});

it('keeps its claim on a bead while the run waits out a usage limit, and then closes it', async () => {
  const stage = await BeadStage.open(oneBead);
  const { bead, agent } = stage;
  (await agent.run()).fail("You've hit your usage limit. Try again in 4 hours.");
  await stage.runLike({ status: 'queued', statusReason: expect.stringContaining('usage limit') });
  await stage.poll();
  expect(bead).toMatchObject({ status: 'in_progress' });

  await world.api.resume({ body: { agentProfile: agent.profile } });
  (await agent.run(2)).complete('Mended.');
  await becomes(bead, { status: 'closed' });
  expect(await stage.runs()).toMatchObject([{ status: 'completed' }]);
});
