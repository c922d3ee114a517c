import { Projects } from '#domain/projects';
import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';
import { aRoute, COMMENT, labelAdded, labelled, useWorld } from '../support/world.js';
import { tableOf, to } from './table.js';

const world = useWorld({ idleAgents: 20 });
const { add, get, edit, move, comment, sendBack, archive, restore, becomes, runsOn } = tableOf(() => world.api);

const route = async (agent, fields) =>
  (await world.api.saveRoute({ body: aRoute('board', agent.profile, fields) })).route;
const requestOf = async ({ requestId }) => (await world.api.getRequest({ path: { id: requestId } })).request;
const refusal = (code, words = '') => ({ code, message: expect.stringContaining(words) });

/** An agent with a card in hand, so that its next ones wait. */
async function busyAgent() {
  const agent = world.agent();
  const card = await add('In the way', to(agent));
  return { agent, card, run: await agent.run() };
}

async function newOrganization() {
  const { userKey } = await world.api.createOrganization({ body: { name: 'Another' } });
  return createParallax({ baseUrl: world.product.url, apiKey: userKey.key });
}

afterEach(async () => {
  for (const { id } of (await world.api.listRoutes()).routes) await world.api.deleteRoute({ path: { id } });
});

describe('a card given to an agent', () => {
  it('goes through doing to review, and again with the feedback when it is sent back', async () => {
    const agent = world.agent();
    const card = await add('Name the release', { body: 'One word.', ...to(agent) });
    const first = await agent.run();
    expect(first.prompt).toContain('# Name the release\n\nOne word.');
    expect(await get(card)).toMatchObject({ column: 'doing', activity: 'running' });
    await expect(sendBack(card, 'Too soon')).rejects.toMatchObject(refusal('card_is_running'));
    first.complete('Aurora');
    await becomes(card, { column: 'review', comments: [{ kind: 'result', author: agent.profile, body: 'Aurora' }] });

    await sendBack(card, 'Shorter');
    const second = await agent.run(2);
    expect(second.prompt).toMatch(/Aurora[^]*Sent back by .*\n\nShorter[^]*acting on that feedback/);
    second.complete('Dawn');
    const { history } = await becomes(card, { column: 'review', rounds: 2, lastResult: 'completed' });
    expect(history.map(({ type }) => type.slice(5)).join()).toBe('opened,started,finished,sent_back,started,finished');
  });

  it('shows a failure as a comment, and runs again only when it is retried', async () => {
    const { agent, card, run } = await busyAgent();
    run.fail('No disk');
    const failure = { kind: 'failure', body: expect.stringContaining('No disk') };
    const { comments } = await becomes(card, { column: 'review', lastResult: 'failed', comments: [failure] });
    expect(await edit(card, { title: 'Edited' })).toMatchObject({ activity: 'idle', requestId: null });

    await world.api.retryRun({ path: { id: comments[0].runId } });
    (await agent.run(2)).fail('Still none');
    const again = await becomes(card, { column: 'review', rounds: 2 });
    await move(card, 'done');
    await expect(world.api.retryRun({ path: { id: again.comments[1].runId } })).rejects.toMatchObject(
      refusal('card_moved_on', 'is done'),
    );
    expect(await get(card)).toMatchObject({ requestId: null });
  });

  it('waits with a reason, and keeps one request that follows whatever is done to it', async () => {
    const { agent, run } = await busyAgent();
    const card = await add('Draft', to(agent));
    expect(card).toMatchObject({ activity: 'waiting', reason: expect.stringContaining('is busy') });
    expect(await edit(card, { title: 'Final' })).toMatchObject({ requestId: card.requestId });

    expect(await move(card, 'doing')).toMatchObject({ activity: 'idle' });
    expect(await requestOf(card)).toMatchObject({ status: 'dropped', title: 'Final', reason: 'the card is in doing' });
    await move(card, 'todo');
    expect(await archive(card)).toMatchObject({ requestId: null });
    await expect(comment(card, 'Hello')).rejects.toMatchObject(refusal('card_archived'));
    await restore(card);
    expect(await edit(card, { assignee: null })).toMatchObject({ activity: 'idle' });

    await world.api.dropRequest({ path: { id: (await edit(card, to(agent))).requestId } });
    expect(await comment(card, 'Mind the dates')).toMatchObject({ activity: 'stopped', requestId: null });
    await move(card, 'todo');
    run.complete('Done');
    expect((await agent.run(2)).prompt).toMatch(/# Final[^]*Mind the dates/);
  });

  it('stops its run when it is canceled, reassigned or moved away', async () => {
    const { agent, card } = await busyAgent();
    await world.api.cancelRun({ path: { id: (await get(card)).runId } });
    await becomes(card, { column: 'todo', activity: 'stopped', lastResult: 'canceled', comments: [] });

    await move(card, 'todo');
    await agent.run(2);
    const other = world.agent();
    await edit(card, to(other));
    await other.run();
    expect(agent.runs().map(({ active }) => active)).toEqual([false, false]);

    await move(card, 'done');
    await becomes(card, { column: 'done', activity: 'idle', rounds: 3, lastResult: 'canceled' });
  });

  it('is held by a budget until a person releases it', async () => {
    const agent = world.agent();
    await world.api.saveBudgets({ body: { agents: { [agent.profile]: { runsPerDay: 0 } } } });
    const { requestId } = await becomes(await add('Costly', to(agent)), { column: 'todo', activity: 'held' });
    await world.api.releaseRequest({ path: { id: requestId } });
    await agent.run();
    await world.api.saveBudgets({ body: {} });
  });
});

describe('dependencies and schedules', () => {
  it('blocks a card until its parents are all done, and again when one is reopened', async () => {
    const { agent, card: first, run } = await busyAgent();
    const second = await add('Second');
    const child = await add('Child', { ...to(agent), parents: [first.number, second.number] });
    expect(child).toMatchObject({ blocked: true, reason: `blocked by ${first.ref}, ${second.ref}`, requestId: null });

    await world.api.pause({ body: { agentProfile: agent.profile } });
    run.complete('Use port 9');
    await becomes(first, { column: 'review' });
    await move(second, 'done');
    expect(await get(child)).toMatchObject({ activity: 'blocked' });
    await move(first, 'done');
    expect(await get(child)).toMatchObject({ activity: 'waiting', reason: expect.stringContaining('paused') });
    await move(second, 'review');
    expect(await get(child)).toMatchObject({ activity: 'blocked', requestId: null });
    await move(second, 'done');
    await world.api.resume({ body: { agentProfile: agent.profile } });
    expect((await agent.run(2)).prompt).toContain('Use port 9');
  });

  it('refuses a cycle, naming it, and changes nothing', async () => {
    const a = await add('A');
    const b = await add('B', { parents: [a.number] });
    const c = await add('C', { parents: [b.number] });
    const cycle = (...cards) => refusal('dependency_cycle', cards.map(({ ref }) => ref).join(' → '));
    await expect(edit(a, { title: 'Z', addParents: [c.number] })).rejects.toMatchObject(cycle(a, c, b, a));
    await expect(edit(a, { addParents: [a.number] })).rejects.toMatchObject(cycle(a, a));
    expect(await get(a)).toMatchObject({ title: 'A', parents: [], children: [{ number: b.number }] });
  });

  it('runs a standing card only on its schedule, up to its bound', async () => {
    world.hermes.behaviour = (run) => run.complete('Swept');
    const agent = world.agent();
    const hourly = await add('Hourly', { ...to(agent), standing: { everyMinutes: 60, maxRuns: 5 } });
    const card = await add('Sweep', { ...to(agent), standing: { everyMinutes: 0.01, maxRuns: 2 } });
    await becomes(card, { column: 'review', rounds: 2, standing: { runs: 2, nextAt: null } });
    expect(await move(card, 'todo')).toMatchObject({ activity: 'stopped', reason: 'its schedule has run out' });
    expect(await sendBack(hourly, 'Now')).toMatchObject({ activity: 'scheduled', rounds: 0 });
  });
});

describe('the board as a tracker', () => {
  it('fires a route, takes its markers and outcome, and is not fired again by them', async () => {
    const agent = world.agent();
    const outcome = { ...COMMENT, labels: { add: ['triaged'] }, state: 'review' };
    const { id } = await route(agent, { match: labelled('bug'), outcome, guard: { refire: 'per-change' } });
    const card = await add('Crash', { labels: ['Bug', 'bug '] });
    const run = await agent.run();
    await becomes(card, { labels: ['Bug', 'parallax:in-progress'], activity: 'running' });
    run.complete('PARALLAX_SUMMARY: A null.');
    const said = { author: agent.profile, body: expect.stringContaining('A null.') };
    await becomes(card, { column: 'review', labels: ['Bug', 'triaged', 'parallax:done'], comments: [said] });
    await eventually(async () => {
      const { events } = await world.api.listEvents({ query: { ref: card.ref, type: 'ticket' } });
      expect(events.map(({ decision }) => decision.reason)).toEqual(['own-change', 'own-change', undefined]);
    });

    const { items } = await world.api.explain({ query: { ref: card.url } });
    expect(items).toMatchObject([{ ref: card.ref, routes: [{ routeId: id, obstacles: [{ code: 'duplicate' }] }] }]);
    const draft = aRoute('board', agent.profile, { id: 'draft', match: labelAdded('triaged') });
    expect(await world.api.backtest({ body: { routes: [draft] } })).toMatchObject({
      appear: 1,
      differences: [{ ref: card.ref }],
    });
    const path = { id: 'board' };
    expect((await world.api.listProjectItems({ path, query: { search: 'crash' } })).items).toMatchObject([
      { ref: card.ref },
    ]);
    expect(JSON.stringify(await world.api.listProjectLabels({ path }))).toContain('triaged');

    await edit(card, { removeLabels: ['parallax:done'] });
    await agent.run(2);
  });

  it('answers a command in a comment, but never beside the assignee or while the card is blocked', async () => {
    const { card, run } = await busyAgent();
    const helper = world.agent();
    await route(helper, { type: 'comment', match: { command: '/ask' }, prompt: '{{comment.args}}' });
    await comment(card, '/ask Why?');
    await eventually(async () =>
      expect(await requestOf(await get(card))).toMatchObject({ waitingFor: 'item-in-flight' }),
    );
    run.complete('Done');
    expect((await helper.run()).prompt).toMatch(/^Why\?/);
    helper.runs()[0].complete('Because');

    const child = await comment(await add('Later', { parents: [card.number] }), '/ask When?');
    await eventually(async () => expect(await requestOf(await get(child))).toMatchObject({ waitingFor: 'deferred' }));
    await move(card, 'done');
    expect((await helper.run(2)).prompt).toMatch(/^When\?/);
  });

  it('lets no route move a card to done', async () => {
    world.hermes.behaviour = (run) => run.complete('Done');
    const body = aRoute('board', world.agent().profile, { match: labelled('close'), outcome: { state: 'Done' } });
    const strict = { ...body, trigger: { ...body.trigger, provider: 'board' } };
    for (const refused of [strict, body])
      await expect(world.api.saveRoute({ body: refused })).rejects.toMatchObject({
        details: [{ path: 'outcome.state' }],
      });
    // An earlier release saved such a route with a warning.
    const { route } = await world.api.saveRoute({ body: { ...body, enabled: false } });
    const projects = world.product.get(Projects);
    const [{ orgId }] = await world.product.sql`
      UPDATE routes SET definition = definition || '{"enabled": true}' WHERE id = ${route.id} RETURNING org_id`;
    await projects.noteRoutesChanged(await projects.board(orgId));
    const card = await becomes(await add('Close me', { labels: ['close'] }), { labels: ['close', 'parallax:done'] });
    expect(card.column).toBe('todo');
    expect(await runsOn(card)).toMatchObject([{ effectError: 'Only a person moves a card to done.' }]);
  });

  it('holds a route that keeps sending a card back, as a loop', async () => {
    world.hermes.behaviour = (run) => run.complete('Done');
    await world.api.saveBudgets({ body: { chainDepth: 3 } });
    const match = { state: { any: ['review'] }, ...labelled('loop') };
    await route(world.agent(), { match, outcome: { state: 'todo' }, guard: { refire: 'per-change' } });
    const card = await add('Round and round', { labels: ['loop'], ...to(world.agent()) });
    await becomes(card, { rounds: 2, activity: 'held', reason: expect.stringContaining('may be a loop') });
    await world.api.saveBudgets({ body: {} });
  });

  it('is in no list of projects, and leaves the id "board" to a project that had it first', async () => {
    expect((await world.api.listProjects()).projects).toEqual([]);
    await world.api.applyConfig({ body: { projects: [], prune: true } });
    const mine = { body: { id: 'board', provider: 'webhook' } };
    await expect(world.api.saveProject(mine)).rejects.toMatchObject(refusal('built_in'));

    const api = await newOrganization();
    expect((await api.getProject({ path: { id: 'board' } })).project.provider).toBe('board');
    await api.saveProject(mine);
    expect((await api.createCard({ body: { title: 'First' } })).card.ref).toBe('board#1');
    expect(await api.getBoard()).toMatchObject({ projectId: 'board-2', columns: [{ count: 1 }, {}, {}, {}] });
    expect((await api.listProjects()).projects).toMatchObject([mine.body]);
  });
});

it('pages and filters each column, and refuses bad input by name', async () => {
  const api = await newOrganization();
  const table = tableOf(() => api);
  for (const title of ['One', 'Two', 'Three']) await table.add(title, { labels: title === 'Two' ? ['Even'] : [] });
  const [todo] = (await api.getBoard({ query: { limit: 2 } })).columns;
  const rest = await api.listCards({ query: { column: 'todo', cursor: todo.nextCursor } });
  expect([todo.count, ...[...todo.cards, ...rest.cards].map(({ title }) => title)]).toEqual([3, 'Three', 'Two', 'One']);
  expect((await api.listCards({ query: { label: 'even' } })).cards).toMatchObject([{ title: 'Two' }]);

  const bad = { labels: [' '], parents: [0], standing: { everyMinutes: 5 }, column: 'later' };
  const { details } = await table.add(' ', bad).catch((error) => error);
  expect(details.map(({ path }) => path).sort()).toEqual(['column', 'labels', 'parents', 'standing.maxRuns', 'title']);
  await expect(table.add('X', { parents: [9] })).rejects.toMatchObject(refusal('card_not_found', 'board#9'));
  await expect(add('X', { assignee: { agent: 'agnet-1' } })).rejects.toMatchObject(
    refusal('agent_not_found', '"agent-1"'),
  );
});

it('is worked from the command line', async () => {
  const cli = (...args) => world.product.cli(...args);
  const { profile } = world.agent();
  world.hermes.behaviour = (run) =>
    run.prompt.includes('Louder') ? run.fail('Hoarse') : run.complete('Hello \u001b[2J\u202e');
  const added = await cli('card', 'add', 'Greet', '--agent', profile, '--label', 'cli', '--wait');
  expect(added).toMatchObject({ code: 0, stdout: 'Hello \\u202e\n' });
  const [, number] = /Card (\d+) is in review/.exec(added.stderr);
  expect(await cli('card', 'send-back', `board#${number}`, 'Louder', '--wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Hoarse'),
  });
  expect((await cli('board', '--label', 'cli')).stdout).toMatch(/review 1 [^]*Greet[^]*its run failed/);
  expect((await cli('card', 'move', number, 'Done')).stdout).toContain('is in done');
});
