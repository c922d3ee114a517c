import { randomUUID } from 'node:crypto';
import { LinearSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import {
  aRoute,
  beforeNextRequest,
  COMMENT,
  hasLabels,
  HOOK_SECRET,
  labelAdded,
  labelled,
  Stage,
  useWorld,
} from '../support/world.js';

const linear = await LinearSimulator.start();
const [builder, delegate] = [linear.addUser('Builder'), linear.addApp('Delegate')];
const identityOf = ({ id }) => ({ linearUserId: id, linearWorkspaceId: linear.workspaceId });

const world = useWorld({
  namedAgents: { product: {}, builder: identityOf(builder), delegate: identityOf(delegate) },
});
afterEach(() => linear.faults.clear());
afterAll(() => linear.close());

/** A new team, watched with a token of its own so that one test's rate limit does not hold up the next. */
async function watch({ id = undefined, seed = undefined, webhook = true, filters = {}, pollSeconds = 3600 } = {}) {
  const team = linear.addTeam(`T${++world.stages}`);
  const stage = Object.assign(new Stage(world, id ?? `shop-${world.stages}`), { team });
  seed?.(team);
  const { token } = linear.addUser(randomUUID());
  const body = { id: stage.id, provider: 'linear', apiUrl: linear.url, token, webhookSecret: HOOK_SECRET, pollSeconds };
  const { project } = await world.api.saveProject({ body: { ...body, filters: { team: team.key, ...filters } } });
  if (webhook) stage.hook = linear.addWebhook({ url: project.webhookUrl, secret: HOOK_SECRET });
  await stage.polledAfter();
  return stage;
}

async function started(route) {
  const stage = await watch();
  await stage.route({ match: labelled('go'), ...route });
  const issue = stage.team.openIssue({ title: 'Work', labels: ['go'] });
  const run = await stage.agent.run();
  await stage.settle();
  return { stage, issue, run };
}

const runsOf = (profile) => world.hermes.runsOf(profile);
const nthRun = (profile, nth) => eventually(() => (expect(runsOf(profile)).toHaveLength(nth), runsOf(profile).at(-1)));
const refsRun = async (stage) => (await stage.runs()).map(({ triggerRef }) => triggerRef);

it.each([
  { by: 'polling', source: { webhook: false, pollSeconds: 1 } },
  { by: 'webhook', source: {} },
])('runs the product review by $by', async ({ source }) => {
  const stage = await watch({ id: 'shop', ...source });
  const { route } = await world.api.saveRoute({
    body: {
      name: 'Product review',
      trigger: { type: 'ticket', provider: 'linear', projectId: 'shop' },
      match: { labels: { any: ['feasibility'] } },
      target: { agentRef: { profile: 'product' } },
      execution: { prompt: 'Assess {{ticket.ref}}: {{ticket.title}}', timeoutSeconds: 1800 },
      outcome: { postComment: { target: 'ticket' }, labels: { add: ['reviewed'], remove: ['feasibility'] } },
    },
  });
  const nth = runsOf('product').length + 1;
  const issue = stage.team.openIssue({ title: 'Gift cards' });
  issue.addLabel('feasibility');
  const run = await nthRun('product', nth);
  expect(run.prompt).toContain(`Assess ${issue.identifier}: Gift cards`);
  await hasLabels(issue, ['feasibility', 'parallax:in-progress']);

  run.complete('PARALLAX_SUMMARY: It can be done.');
  await hasLabels(issue, ['reviewed', 'parallax:done']);
  await stage.settle();
  expect(issue.comments).toMatchObject([{ body: expect.stringContaining('It can be done.') }]);
  expect(runsOf('product')).toHaveLength(nth);
  await world.api.deleteRoute({ path: { id: route.id } });
});

it('stores a backlog of several pages, so that labelling its oldest issue is a transition', async () => {
  let issues;
  const seed = (team) => {
    issues = Array.from({ length: 110 }, () => team.openIssue({ title: 'Old' }));
    linear.advanceClock(600);
  };
  const stage = await watch({ seed, webhook: false });
  await stage.route({ match: labelAdded('go') });
  issues[0].addLabel('go');
  await stage.poll();
  await stage.runLike({ triggerRef: issues[0].identifier });
});

it('routes only an issue that passes every filter', async () => {
  const filters = { state: 'in progress', project: 'cart', labels: ['bug', 'crash'], repository: 'acme/shop' };
  const stage = await watch({ filters });
  await stage.route({ prompt: 'In {{repo.slug}}', execution: { requireRepository: true } });
  const passing = { title: 'Work', state: 'In Progress', project: 'Cart', labels: ['Crash'] };
  for (const flaw of [{ state: 'Todo' }, { project: 'Search' }, { labels: ['docs'] }]) {
    stage.team.openIssue({ ...passing, ...flaw });
  }
  linear.addTeam('OTHER').openIssue(passing);
  const issue = stage.team.openIssue(passing);
  expect((await stage.agent.run()).prompt).toContain('In acme/shop');
  await stage.settle();
  expect([await refsRun(stage), await stage.queue()]).toEqual([[issue.identifier], []]);
});

it("swaps a group's label, sets the state and the assignee, and takes none of it for a person's change", async () => {
  const ada = linear.addUser('Ada');
  linear.createLabel('Phase', { isGroup: true });
  for (const name of ['Draft', 'Ready']) linear.createLabel(name, { parent: 'Phase' });
  const stage = await watch();
  const outcome = { labels: { add: ['phase/ready'] }, state: 'in review', assignee: ada.email };
  await stage.route({ match: labelled('go'), outcome, guard: { refire: 'per-change' } });
  const issue = stage.team.openIssue({ title: 'Work', labels: ['go', 'Draft'] });
  (await stage.agent.run()).complete('Done.');
  await hasLabels(issue, ['go', 'Ready', 'parallax:done']);
  await stage.settle();
  expect(issue).toMatchObject({ state: 'In Review', assignee: ada.id });
  expect([await refsRun(stage), await stage.queue()]).toEqual([[issue.identifier], []]);
});

it('tests a route with the name of the agent that has its Linear identity', async () => {
  const trigger = { type: 'ticket', provider: 'linear', projectId: 'shop' };
  const target = { agentRef: identityOf(builder) };
  const route = aRoute('shop', '', { trigger, target, prompt: 'You are {{agent.profile}}.' });
  const item = { kind: 'issue', provider: 'linear', projectId: 'shop', assignees: [builder.id] };
  expect((await world.api.testRoute({ body: { route, item } })).prompt).toContain('You are builder.');
});

it('gives an issue to the agent that is its assignee or its delegate', async () => {
  const stage = await watch();
  const trigger = { type: 'ticket', provider: 'linear', projectId: stage.id };
  for (const user of [builder, delegate]) await stage.route({ trigger, target: { agentRef: identityOf(user) } });
  const [assigned, delegated] = [1, 2, 3].map(() => stage.team.openIssue({ title: 'Work' }));
  assigned.assign(builder.id);
  delegated.assign(linear.maintainer.id);
  delegated.delegateTo(delegate.id);
  expect((await nthRun('builder', 1)).prompt).toContain(assigned.identifier);
  expect((await nthRun('delegate', 1)).prompt).toContain(delegated.identifier);
  await stage.settle();
  expect([(await stage.runs()).length, await stage.queue()]).toEqual([2, []]);
});

it.each([
  { by: 'polling', webhook: false },
  { by: 'webhook', webhook: true },
])('answers a command once by $by, although the answer repeats it', async ({ webhook }) => {
  const stage = await watch({ webhook });
  await stage.route({ type: 'comment', match: { command: '/assess' }, prompt: '{{comment.body}}', outcome: COMMENT });
  const issue = stage.team.openIssue({ title: 'Work' });
  await stage.settle();
  issue.comment('Just talking.');
  issue.comment('/assess the cost');
  if (!webhook) await stage.poll();
  const run = await stage.agent.run();
  expect(run.prompt).toContain('/assess the cost');
  run.complete('PARALLAX_SUMMARY: You asked:\n/assess the cost');
  await hasLabels(issue, ['parallax:done']);
  await stage.settle();
  expect([issue.comments.length, await refsRun(stage), await stage.queue()]).toEqual([3, [issue.identifier], []]);
});

it('posts one comment although an error came inside a 200, and then the reply was lost', async () => {
  const { issue, run } = await started({ outcome: COMMENT });
  linear.failNext({ operation: /commentCreate/, type: 'lock timeout', message: 'Try again' });
  const posts = () => linear.requests.filter(({ body }) => body.variables.input?.issueId === issue.id);
  // Every request has the same path, so this one is told by its place in the log.
  const path = { [Symbol.search]: () => (posts().length === 2 ? 0 : -1) };
  const lost = linear.faults.add({ path, loseReply: true });
  run.complete('Done.');
  await hasLabels(issue, ['go', 'parallax:done']);
  expect([lost.hits, posts().length, issue.comments.length]).toEqual([1, 2, 1]);
});

it('shows a refusal inside a 200 on the run, and lands the other effects', async () => {
  const { stage, issue, run } = await started({ outcome: COMMENT });
  linear.failNext({ operation: /commentCreate/, type: 'forbidden', message: 'Comments are closed' });
  run.complete('Done.');
  await hasLabels(issue, ['go', 'parallax:done']);
  await stage.runLike({ status: 'completed', effectError: expect.stringContaining('Comments are closed') });
  expect(issue.comments).toEqual([]);
});

it('waits out a rate limit that comes as a 400', async () => {
  const { issue, run } = await started({ outcome: COMMENT });
  linear.requests.length = 0;
  const limited = beforeNextRequest(linear, () => linear.exhaustQuota({ resetInSeconds: 1.5 }));
  run.complete('Done.');
  await limited;
  await hasLabels(issue, ['go', 'parallax:done']);
  expect(issue.comments).toHaveLength(1);
  // A read and a write may have been under way together.
  expect([1, 2]).toContain(linear.requests.filter(({ status }) => status === 400).length);
});

it('forgets an issue that moves to another team', async () => {
  const stage = await watch({ webhook: false });
  const issue = stage.team.openIssue({ title: 'Work' });
  const ref = issue.identifier;
  await stage.poll();
  issue.moveTo(linear.addTeam('AWAY'));
  await stage.poll();
  await eventually(async () => expect((await stage.events())[0]).toMatchObject({ type: 'item.gone', ref }));
});

it('refuses a delivery with a bad signature', async () => {
  const stage = await watch({ webhook: false });
  const hook = linear.addWebhook({ url: (await stage.project()).webhookUrl, secret: 'another secret' });
  stage.team.openIssue({ title: 'Work' });
  await hook.settled();
  expect(hook.deliveries).toMatchObject([{ status: 401 }]);
  expect((await stage.events()).filter(({ ref }) => ref)).toEqual([]);
});

it.each(['kept', 'corrected'])(
  "keeps a team's claims and line when its key changes and the filter is %s",
  async (filter) => {
    const stage = await watch();
    const { team } = stage;
    const oldKey = team.key;
    await stage.route({ match: labelAdded('go'), outcome: COMMENT });
    const first = team.openIssue({ title: 'Running', labels: ['go'] });
    const run = await stage.agent.run();
    const second = team.openIssue({ title: 'Waiting', labels: ['go'] });
    await stage.queueLike([{ status: 'waiting' }]);

    team.changeKey(`NEW${oldKey}`);
    if (filter === 'corrected') {
      const body = { id: stage.id, provider: 'linear', apiUrl: linear.url, filters: { team: team.key } };
      await world.api.saveProject({ body });
    } else linear.addTeam(oldKey).openIssue({ title: 'Of the team that took the key', labels: ['go'] });
    await stage.poll();
    expect((await stage.project()).rename).toMatchObject({ from: oldKey, to: team.key });
    world.hermes.behaviour = (later) => later.complete('Done.');
    run.complete('Done.');
    const third = team.openIssue({ title: 'By webhook alone', labels: ['go'] });
    for (const issue of [first, second, third]) await hasLabels(issue, ['go', 'parallax:done']);
    expect((await stage.runs()).map(({ triggerRef }) => triggerRef)).toEqual([
      `${oldKey}-1`,
      `${team.key}-2`,
      `${team.key}-3`,
    ]);
    expect((await world.api.listRuns({ query: { ref: first.identifier } })).runs).toHaveLength(1);
  },
);

it('knows an issue by both identifiers after a move between teams', async () => {
  const stage = await watch({ filters: { team: undefined } });
  await stage.route({ match: { titleMatches: '^Roaming$' }, guard: { refire: 'once', markers: false } });
  const issue = stage.team.openIssue({ title: 'Roaming' });
  const before = issue.identifier;
  (await stage.agent.run()).complete('Done.');
  issue.moveTo(linear.addTeam(`TO${stage.team.key}`));
  await stage.settle();
  for (const ref of [before, issue.identifier]) {
    expect((await world.api.listRuns({ query: { ref } })).runs).toHaveLength(1);
    expect((await world.api.explain({ query: { ref } })).items).toMatchObject([{ ref: issue.identifier }]);
  }
});

it('gives no run to an issue that was deleted for good while it waited, and lets writes to one go', async () => {
  const { stage, issue, run } = await started({ outcome: COMMENT });
  const waiting = stage.team.openIssue({ title: 'Waiting', labels: ['go'] });
  await stage.queueLike([{ status: 'waiting' }]);
  await stage.settle();
  for (const gone of [issue, waiting]) gone.purge();
  run.complete('Done.');
  await stage.queueLike([]);
  await stage.settle();
  expect(await stage.runs()).toMatchObject([{ status: 'completed', effectError: null }]);
});
