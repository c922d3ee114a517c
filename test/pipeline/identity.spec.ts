import { eventually } from '../support/eventually.js';
import { COMMENT, hasLabels, labelAdded, labelled, useWorld } from '../support/world.js';

const world = useWorld();

const UNMARKED = { refire: 'once', markers: false };
const promptsOf = (stage) => stage.agent.runs().map(({ prompt }) => prompt.split('\n')[0]);
const reasonOf = async ({ id }) => (await world.api.getRequest({ path: { id } })).request.reason;
const callsTo = (repo, path) =>
  world.github.requests.filter((call) => call.method === 'GET' && call.path.endsWith(`/${repo.id}/${path}`)).length;

/** Issue 1 is finished and carries no marker, issue 2 is being worked on, and issue 3 waits because of a transition. */
async function busy(options = {}) {
  const stage = await world.stage(options);
  await stage.route({ match: labelled('go'), guard: UNMARKED, outcome: COMMENT });
  await stage.route({ match: labelAdded('next'), outcome: COMMENT });
  const open = async (label) => {
    const issue = stage.repo.openIssue({ title: `Issue ${stage.repo.items.length + 1}`, labels: [label] });
    await stage.poll();
    return issue;
  };
  await open('go');
  (await stage.agent.run()).complete('Done.');
  await open('go');
  const run = await stage.agent.run(2);
  const waiting = await open('next');
  const [request] = await stage.queueLike([{ status: 'waiting' }]);
  await stage.settle();
  world.hermes.behaviour = (later) => later.complete('Done.');
  return { stage, run, waiting, request, name: `${stage.id}-new` };
}

async function expectEachRanOnce({ stage, run, waiting }) {
  run.complete('Done.');
  await hasLabels(waiting, ['next', 'parallax:done']);
  await stage.settle();
  expect(promptsOf(stage)).toEqual([`acme/${stage.id}#1`, `acme/${stage.id}#2`, `${stage.repo.fullName}#3`]);
  expect(stage.repo.items.map(({ comments }) => comments.length)).toEqual([1, 1, 1]);
}

describe('a renamed repository', () => {
  it('keeps its webhooks, line and refs while the project has the old name, and status says so', async () => {
    const scene = await busy();
    const { stage, name } = scene;
    stage.repo.rename('acme', name);
    await expectEachRanOnce(scene);
    stage.repo.openIssue({ title: 'By webhook alone', labels: ['go'] });
    await stage.runLike({ triggerRef: `acme/${name}#4` }, 4);

    for (const ref of [stage.id, name].flatMap((repo) => [`acme/${repo}#1`, `acme/${repo}#4`])) {
      expect((await world.api.listRuns({ query: { ref } })).runs).toHaveLength(1);
      expect(await stage.events({ ref, type: 'ticket' })).toHaveLength(1);
      const { items } = await world.api.explain({ query: { ref } });
      expect(items).toMatchObject([{ ref: `acme/${name}#${ref.at(-1)}` }]);
    }
    expect((await world.product.cli('status')).stdout).toContain(`acme/${stage.id} was renamed acme/${name}.`);
  });

  it.each(['before', 'after'])('loses and repeats nothing if the project is corrected %s it is seen', async (when) => {
    const scene = await busy({ webhook: false });
    const { stage, name } = scene;
    stage.repo.rename('globex', name);
    if (when === 'after') await stage.poll();
    await stage.save({ filters: { owner: 'globex', repo: name } });
    await expectEachRanOnce(scene);
    expect((await stage.project()).rename).toMatchObject({ from: `acme/${stage.id}`, to: `globex/${name}` });
  });

  it('is not confused with a new repository under its old name, which inherits no claim', async () => {
    const scene = await busy({ webhook: false });
    const { stage, name } = scene;
    stage.repo.rename('acme', name);
    const namesake = world.github.addRepo('acme', stage.id);
    for (const title of ['One', 'Two', 'Three']) namesake.openIssue({ title, labels: title === 'One' ? ['go'] : [] });
    await expectEachRanOnce(scene);
    expect(namesake.items.flatMap(({ comments, labels }) => [...comments, ...labels])).toEqual(['go']);
    expect((await stage.project()).rename.note).toContain(`Something else is now called acme/${stage.id}`);

    await stage.save({ filters: { repo: name } });
    await stage.poll();
    await stage.save();
    await eventually(() => expect(namesake.item(1).comments).toHaveLength(1));
    await stage.save({ filters: { repo: name } });
    await stage.settle();
    expect(stage.agent.runs()).toHaveLength(4);
  });

  it.each(['old', 'new'])('confirms a pull request that an agent cites under the %s name', async (which) => {
    const stage = await world.stage({ webhook: false });
    await stage.route({ match: labelled('go'), execution: { verify: ['claims'] } });
    stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] });
    await stage.poll();
    const run = await stage.agent.run();
    stage.repo.rename('acme', `${stage.id}-new`);
    stage.repo.openPull({ title: 'Cart', by: stage.agent.login });
    if (which === 'old') await stage.poll();
    const name = which === 'old' ? stage.id : stage.repo.name;
    run.complete(`PARALLAX_SUMMARY: See ${new URL(world.github.url).origin}/acme/${name}/pull/2`);
    const { id } = await stage.runLike({ status: 'completed' });
    expect((await world.api.getRun({ path: { id } })).run.receipt.claims).toMatchObject([{ verdict: 'confirmed' }]);
  });
});

describe('a project that comes to watch another repository', () => {
  it('drops its line, and writes nothing to the same numbers there', async () => {
    const { stage, run, request, name } = await busy({ webhook: false });
    const other = world.github.addRepo('acme', name);
    for (const title of ['One', 'Two', 'Three']) other.openIssue({ title, labels: title === 'One' ? ['go'] : [] });
    await stage.save({ filters: { repo: name } });
    await stage.poll();
    run.complete('Done.');
    await eventually(() => expect(other.item(1).comments).toHaveLength(1));
    await stage.settle();
    expect(promptsOf(stage).slice(2)).toEqual([`acme/${name}#1`]);
    expect(await reasonOf(request)).toContain('no longer watched');
    expect(other.items.map(({ comments }) => comments.length)).toEqual([1, 0, 0]);
    expect((await stage.project()).rename).toBeNull();
  });

  it('keeps its line through a misspelt name', async () => {
    const scene = await busy({ webhook: false });
    const { stage } = scene;
    await stage.save({ filters: { repo: 'misspelt' } });
    await eventually(async () => expect((await stage.project()).lastError).toMatch(/404 to GET .repos.acme.misspelt/));
    await stage.save();
    await expectEachRanOnce(scene);
  });

  it('starts afresh when its repository is deleted and made again', async () => {
    const stage = await world.stage({ webhook: false });
    world.hermes.behaviour = (run) => run.complete('Done.');
    await stage.route({ match: labelled('go'), guard: UNMARKED });
    stage.repo.openIssue({ title: 'Old', labels: ['go'] });
    await stage.poll();
    await stage.runLike({ status: 'completed', title: 'Old' });
    stage.repo.delete();
    world.github.addRepo('acme', stage.id).openIssue({ title: 'New', labels: ['go'] });
    await stage.poll();
    await stage.runLike({ status: 'completed', title: 'New' }, 2);
  });
});

const REMOVALS = [
  ['deleted', (issue) => issue.delete()],
  ['transferred', (issue) => issue.transferTo(world.github.addRepo('acme', `${issue.repo.name}-other`))],
];

describe('an item that is gone', () => {
  it.each(REMOVALS)('gets no run if it was %s while it waited, with no webhook', async (_, remove) => {
    const { stage, run, waiting, request } = await busy({ webhook: false });
    remove(waiting);
    run.complete('Done.');
    await stage.queueLike([]);
    expect(await reasonOf(request)).toBe('the item is gone: it was deleted or moved away');
    expect(await stage.runs()).toHaveLength(2);
  });

  it.each(REMOVALS)('leaves no failed write if it was %s during its run', async (_, remove) => {
    const stage = await world.stage({ webhook: false });
    await stage.route({ match: labelled('go'), outcome: { ...COMMENT, labels: { add: ['seen'] } } });
    const issue = stage.repo.openIssue({ title: 'Spam', labels: ['go'] });
    await stage.poll();
    const run = await stage.agent.run();
    await stage.settle();
    remove(issue);
    run.complete('Done.');
    await stage.runLike({ status: 'completed' });
    await stage.settle();
    expect(await stage.runs()).toMatchObject([{ effectError: null }]);
    expect(await stage.events({ type: 'effect.failed' })).toEqual([]);
  });

  it.each([
    ['answers 502', [{ path: '/issues/3', status: 502 }]],
    [
      'hides the whole repository',
      [
        { path: '/issues/3', status: 404 },
        { path: /\/acme\/[^/]+$/, status: 404 },
      ],
    ],
  ])('is not assumed when GitHub %s', async (_, rules) => {
    const { run, waiting } = await busy({ webhook: false });
    const faults = rules.map((rule) => world.github.faults.add({ method: 'GET', ...rule }));
    run.complete('Done.');
    await hasLabels(waiting, ['next', 'parallax:done']);
    expect(faults.map(({ hits }) => hits)).toEqual(rules.map(() => 1));
  });

  it('is not asked after for a request that starts at once', async () => {
    const stage = await world.stage({ webhook: false });
    await stage.route({ match: labelled('go'), guard: UNMARKED });
    stage.repo.openIssue({ title: 'At once', labels: ['go'] });
    await stage.poll();
    const run = await stage.agent.run();
    expect(callsTo(stage.repo, 'issues/1')).toBe(0);
    run.complete('Done.');
    await eventually(() => expect(callsTo(stage.repo, 'issues/1')).toBe(1));
  });
});
