// Saves whose work takes several transactions: more items than a page of 200, and more requests than one of 400.
import { DataSource } from 'typeorm';
import { Parking } from '#pipeline/agent-lock';
import { AfterSave } from '#pipeline/routing';
import { eventually } from '../support/eventually.js';
import { renumberItemsOf } from '../support/item-order.js';
import { labelAdded, labelled, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 12 });
afterEach(() => vi.restoreAllMocks());

/** Its agent is paused, so every request stays in the line. */
async function stageWith(count, labelsOf) {
  const seed = (repo) => {
    for (let number = 1; number <= count; number++) repo.openIssue({ title: String(number), labels: labelsOf(number) });
  };
  const stage = await world.stage({ seed });
  await world.product.drain();
  await world.product.get(DataSource).query(renumberItemsOf(stage));
  await world.api.pause({ body: { agentProfile: stage.agent.profile } });
  return stage;
}

/** Lets a save do only its own first page, until the result is called. */
function holdPasses() {
  const held = vi.spyOn(world.product.get(AfterSave), 'wake').mockReturnValue();
  return async () => {
    await world.product.drain();
    held.mockRestore();
    await world.product.sweep();
    await passesEnd();
  };
}

const passesEnd = () => eventually(async () => expect(await world.product.sql`SELECT id FROM save_passes`).toEqual([]));

/** A route's requests in the order of the line, each as its issue's number and its status. */
async function lineOf({ id }) {
  const rows = await world.product.sql`
    SELECT title, CASE WHEN parked_at IS NULL OR status = 'dropped' THEN status ELSE 'parked' END AS status
    FROM requests WHERE route_id = ${id} ORDER BY place`;
  return rows.map(({ title, status }) => `${title} ${status}`);
}

const all = (count, status) => Array.from({ length: count }, (_, index) => `${index + 1} ${status}`);

it('holds matches that lie far apart only if there are more than 10 in all', async () => {
  const stage = await stageWith(440, (number) => (number % 40 ? [] : number < 440 ? ['ten', 'eleven'] : ['eleven']));
  const everyFortieth = (count, status) => all(count * 40, status).filter((_, index) => index % 40 === 39);
  const goOn = holdPasses();
  const ten = await stage.route({ match: labelled('ten') });
  const eleven = await stage.route({ match: labelled('eleven') });
  expect([await lineOf(ten), await lineOf(eleven)]).toEqual([[], []]);
  await goOn();
  expect(await lineOf(ten)).toEqual(everyFortieth(10, 'waiting'));
  expect(await lineOf(eleven)).toEqual(everyFortieth(11, 'held'));
});

it('routes a change that comes during a pass as if the pass had ended', async () => {
  const stage = await stageWith(205, (number) => (number <= 203 ? ['old'] : []));
  const urgent = await stage.route({ match: labelAdded('urgent'), priority: 1 });
  const goOn = holdPasses();
  const old = await stage.route({ match: labelled('old') });
  expect(await lineOf(old)).toEqual(all(200, 'held'));

  // These matched already, so they are backlog, whatever else happens to them.
  stage.repo.item(201).edit({ body: 'Edited' });
  stage.repo.item(202).addLabel('urgent');
  // This one begins to match, which is a trigger like any other.
  stage.repo.item(204).addLabel('old');
  await stage.poll();
  await eventually(async () => expect(await lineOf(old)).toContain('204 waiting'));
  await eventually(async () => expect(await lineOf(urgent)).toEqual(['202 waiting']));
  const [edit] = await stage.events({ ref: `${stage.repo.fullName}#201` });
  expect(edit.decision).toMatchObject({ outcome: 'skipped', reason: 'backlog' });
  await goOn();
  expect(await lineOf(old)).toEqual([...all(200, 'held'), '204 waiting', '201 held', '202 held', '203 held']);
});

it('holds the rest of a large backlog, once each, when the route is edited half-way', async () => {
  const stage = await stageWith(203, () => ['old']);
  const goOn = holdPasses();
  const route = await stage.route({ match: labelled('old') });
  await world.api.saveRoute({ body: { ...route, name: 'Edited' } });
  await goOn();
  expect(await lineOf(route)).toEqual(all(203, 'held'));
});

it('judges no item again for a new name, prompt or priority, and all of them for a new match', async () => {
  const stage = await stageWith(3, () => ['old']);
  const route = await stage.route({ match: labelled('old') });
  const judged = async () =>
    (await world.product.sql`SELECT id FROM events WHERE project_id = ${stage.id} AND cause = 'route-saved'`).length;
  expect(await judged()).toBe(3);

  const edited = { ...route, name: 'Edited', priority: 7, execution: { ...route.execution, prompt: 'Another' } };
  await world.api.saveRoute({ body: edited });
  expect(await judged()).toBe(3);
  expect(await world.product.sql`SELECT DISTINCT priority FROM requests WHERE route_id = ${route.id}`).toEqual([
    { priority: 7 },
  ]);

  await world.api.saveRoute({ body: { ...edited, match: { labels: { any: ['old', 'new'] } } } });
  expect(await judged()).toBe(6);
});

it('starts the work that was dropped for a prompt too long, once the prompt is shorter', async () => {
  const seed = (repo) => repo.openIssue({ title: '1', body: 'x'.repeat(60_000), labels: ['old'] });
  const stage = await world.stage({ seed });
  const route = await stage.route({ match: labelled('old'), execution: { prompt: '{{ticket.body}}'.repeat(40) } });
  await eventually(async () => expect(await lineOf(route)).toEqual(['1 dropped']));
  await world.api.saveRoute({ body: { ...route, execution: { ...route.execution, prompt: 'Short' } } });
  await eventually(async () => expect(await lineOf(route)).toEqual(['1 dropped', '1 started']));
});

it('parks, unparks, releases and drops every request of a long line, with one event for each change', async () => {
  const count = 450;
  const stage = await stageWith(count, () => ['old']);
  const route = await stage.route({ match: labelled('old') });
  const switchTo = (enabled) => world.api.saveRoute({ body: { ...route, enabled } });
  await passesEnd();

  const goOn = holdPasses();
  await switchTo(false);
  expect((await lineOf(route)).filter((request) => request.endsWith('parked'))).toHaveLength(400);
  await goOn();
  expect(await lineOf(route)).toEqual(all(count, 'parked'));

  // The saves get no job, and a release or a drop must still find all of the requests.
  holdPasses();
  await switchTo(true);
  expect(await world.api.releaseRequests({ body: { routeId: route.id } })).toEqual({ released: count });
  expect(await lineOf(route)).toEqual(all(count, 'waiting'));
  await world.api.deleteProject({ path: { id: stage.id } });
  expect(await world.api.dropRequests({ body: { status: 'parked', routeId: route.id } })).toEqual({ dropped: count });

  const events = await world.product.sql`
    SELECT type, count(*) / ${count} AS each, count(*) % ${count} AS odd FROM events
    WHERE decision->>'routeId' = ${route.id} AND type LIKE 'request.%' GROUP BY type ORDER BY min(id)`;
  expect(events.map(({ type, each, odd }) => [type, each, odd])).toEqual([
    ['request.held', 1, 0],
    ['request.parked', 2, 0],
    ['request.unparked', 1, 0],
    ['request.released', 1, 0],
    ['request.dropped', 1, 0],
  ]);
});

it('does not look for requests to park again with each page that gets a new priority', async () => {
  const stage = await stageWith(401, () => ['old']);
  const route = await stage.route({ match: labelled('old') });
  await passesEnd();
  const park = vi.spyOn(world.product.get(Parking), 'park');
  const goOn = holdPasses();
  await world.api.saveRoute({ body: { ...route, priority: 3 } });
  await goOn();
  expect(await world.product.sql`SELECT DISTINCT priority FROM requests WHERE route_id = ${route.id}`).toEqual([
    { priority: 3 },
  ]);
  expect(park.mock.calls.filter(([, { routeIds }]) => routeIds?.includes(route.id))).toHaveLength(1);
});

it('fires one route for a new title or state that makes two match during a pass', async () => {
  const stage = await stageWith(202, () => []);
  const matches = [{ titleMatches: 'Urgent' }, { state: { any: ['closed'] } }];
  const [older, saved] = [[], []];
  for (const match of matches) older.push(await stage.route({ match, priority: 1 }));
  const goOn = holdPasses();
  for (const match of matches) saved.push(await stage.route({ match }));
  const numbersOf = (routes) => Promise.all(routes.map(async (route) => (await lineOf(route)).length));

  stage.repo.item(201).edit({ title: 'Urgent' });
  stage.repo.item(202).close();
  await stage.poll();
  await eventually(async () => expect(await numbersOf(older)).toEqual([1, 1]));
  await goOn();
  expect([await numbersOf(older), await numbersOf(saved)]).toEqual([
    [1, 1],
    [0, 0],
  ]);
});

it('renames and retargets a long line in pages, and treats the requests that are yet to follow as if they had', async () => {
  const count = 450;
  const stage = await stageWith(count, () => ['old']);
  const route = await stage.route({ match: labelled('old') });
  // Each project that a save concerns does a page of it, so the routes of other tests go first.
  await world.api.applyConfig({ body: { routes: [route], prune: true } });
  await passesEnd();
  const line = () => world.product.sql`
    SELECT route_id AS route, agent_profile AS agent, priority, status, count(*) FROM requests
    WHERE project_id = ${stage.id} GROUP BY 1, 2, 3, 4 ORDER BY 4, 5 DESC`;
  const requestFor = async (title) =>
    (await world.product.sql`SELECT id FROM requests WHERE project_id = ${stage.id} AND title = ${title}`)[0];
  const next = world.agent();
  await world.api.pause({ body: { agentProfile: next.profile } });

  const goOn = holdPasses();
  const renamed = { ...route, id: 'renamed', priority: 5, target: { agentRef: { profile: next.profile } } };
  await world.api.applyConfig({ body: { routes: [renamed], prune: true } });
  expect(await line()).toMatchObject([
    { route: 'renamed', count: 400 },
    { route: route.id, count: 50 },
  ]);
  const behind = await world.product.sql`SELECT title FROM requests WHERE route_id = ${route.id} LIMIT 3`;
  const [edited, dropped, released] = behind.map(({ title }) => title);

  stage.repo.item(Number(edited)).edit({ body: 'Edited' });
  await eventually(async () => {
    const [event] = await stage.events({ ref: `${stage.repo.fullName}#${edited}`, type: 'ticket' });
    expect(event.cause).not.toBe('route-saved');
    expect(event.decision).toBeTruthy();
  });
  await world.api.dropRequest({ path: await requestFor(dropped) });
  // The former agent gives this request its turn, and must only pass it on.
  await world.api.resume({ body: { agentProfile: stage.agent.profile } });
  await world.api.releaseRequest({ path: await requestFor(released) });
  const passedOn = { route: 'renamed', agent: next.profile, priority: 5, status: 'waiting', count: 1 };
  await eventually(async () => expect(await line()).toContainEqual(passedOn));

  await goOn();
  expect(await line()).toMatchObject([
    { route: 'renamed', status: 'dropped', count: 1 },
    { ...passedOn, status: 'held', count: count - 2 },
    passedOn,
  ]);
  expect(stage.agent.runs()).toEqual([]);
  expect(await stage.events({ type: 'request.parked' })).toEqual([]);
});
