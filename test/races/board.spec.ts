import { pino } from 'pino';
import { startRunner } from '#runner/core';
import { agentsSchema } from '#runner/executors';
import { Isolation } from '#runner/processes';
import { HermesSimulator } from '#simulators';
import { tableOf, to } from '../board/table.js';
import { eventually } from '../support/eventually.js';
import { Product } from '../support/product.js';
import { query, scratchFolder, SIZE } from '../support/storage.js';
import { aRoute, COMMENT, hermesAgent, labelled } from '../support/world.js';

// These are races in the database, which the queue's backend does not change.
const onPostgres = SIZE === 'postgres' ? describe : describe.skip;

onPostgres('a board served by four runners', () => {
  const [ada, ...locals] = ['ada', 'grace', 'edsger', 'barbara'].map((profile) => ({ profile }));
  let hermes, server;
  let runners = [];
  const table = tableOf(() => server.api);
  const { add, edit, move, becomes } = table;
  const sql = (text) => query(server.env.DATABASE_URL, text);
  const workAWhile = (run) => void setTimeout(() => run.complete('Done.', { costUsd: 0.25 }), 15);
  const several = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

  beforeAll(async () => {
    hermes = await HermesSimulator.start({ profiles: {}, maxConcurrentRuns: 0 });
    server = await Product.start({ verb: 'server' });
    const { key: apiKey } = await server.api.createKey({ body: { scope: 'runner' } });
    const [shared, ...own] = agentsSchema.parse([ada, ...locals].map(({ profile }) => hermesAgent(hermes, profile)));
    own.push(...agentsSchema.parse([{ profile: 'sh', executor: 'shell', commands: ['true'], cwd: scratchFolder() }]));
    const common = { serverUrl: server.url, apiKey, secrets: [], logger: pino({ enabled: false }) };
    runners = await several(4, (index) =>
      startRunner({
        ...common,
        name: `box-${index}`,
        dataDir: scratchFolder(),
        isolation: new Isolation(scratchFolder(), false),
        agents: [shared, ...(index ? [] : own)],
      }),
    );
    await Promise.all(runners.map(({ ready }) => ready));
  });

  afterEach(async () => {
    expect(hermes.overlaps).toBe(0);
    expect(server.log).not.toContain('ERROR');
  });

  afterAll(async () => {
    await Promise.all(runners.map((runner) => runner.stop()));
    await server?.kill();
    await hermes.close();
  });

  it('bills each card once, though all four offer its agent', async () => {
    hermes.behaviour = workAWhile;
    const cards = await several(8, (index) => add(`Job ${index}`, to(ada)));
    for (const card of cards) await becomes(card, { column: 'review', comments: [{ body: 'Done.' }] });
    expect(hermes.runs.map(({ prompt }) => prompt.split('\n')[0]).sort()).toEqual(
      cards.map(({ title }) => `# ${title}`),
    );
    for (const card of cards) expect(await table.runsOn(card)).toMatchObject([{ usage: { costUsd: 0.25 } }]);
    for (const card of cards) await move(card, 'done');
  });

  it("gives a machine's card to whichever of its agents is free first, but never to a shell", async () => {
    hermes.behaviour = undefined;
    await expect(add('rm', to({ profile: 'sh' }))).rejects.toMatchObject({ code: 'unsuitable_agent' });
    const before = hermes.runs.length;
    const cards = await several(5, () => add('Anyone', { assignee: { runner: 'box-0' } }));
    await eventually(() => expect(hermes.runs).toHaveLength(before + 4));
    const { requests } = await server.api.listQueue();
    expect(requests).toMatchObject([
      { agentProfile: null, reason: expect.stringContaining('no agent of its runner is free') },
    ]);

    hermes.runsOf('edsger')[0].complete('Done.');
    await eventually(() => expect(hermes.runsOf('edsger')).toHaveLength(2));
    hermes.runs.filter(({ active }) => active).forEach((run) => run.complete('Done.'));
    for (const card of cards) await move(await becomes(card, { column: 'review', rounds: 1 }), 'done');
    expect(new Set((await Promise.all(cards.map(table.runsOn))).flat().map(({ runnerId }) => runnerId)).size).toBe(1);
  });

  it('never lets review pass its limit, however many agents are free', async () => {
    hermes.behaviour = workAWhile;
    await server.api.saveBoard({ body: { reviewLimit: 2 } });
    await server.api.pause({ body: { all: true } });
    const cards = await several(6, (index) => add('Limited', to(locals[index % 3])));
    await server.api.resume({ body: { all: true } });
    const standsAt = (waiting) =>
      eventually(async () => {
        const [todo, doing, review] = (await server.api.getBoard()).columns;
        const reasons = todo.cards.map(({ reason }) => reason);
        expect([reasons, doing.count, review.count]).toEqual([
          Array(waiting).fill(expect.stringContaining('review is at its limit')),
          0,
          2,
        ]);
        return review.cards;
      });
    await move((await standsAt(4))[0], 'done');
    await standsAt(3);
    await server.api.saveBoard({ body: { reviewLimit: null } });
    for (const card of cards) await becomes(card, { lastResult: 'completed', rounds: 1 });
  });

  it('takes only one of two opposite dependencies made at once', async () => {
    await several(6, async () => {
      const [a, b] = [await add('A'), await add('B')];
      const results = await Promise.allSettled([
        edit(a, { addParents: [b.number] }),
        edit(b, { addParents: [a.number] }),
      ]);
      expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['dependency_cycle']);
    });
  });

  it('rebuilds the same table after a seeded random history, and mends a damaged one', async () => {
    let seed = 20_260_131;
    const pick = (choices) => choices[(seed = (seed * 48_271) % 2_147_483_647) % choices.length];
    let started = 0;
    hermes.behaviour = (run) => (++started % 5 ? workAWhile(run) : run.fail('Bad luck'));
    const outcome = { ...COMMENT, labels: { add: ['seen'] }, state: 'review' };
    await server.api.saveRoute({ body: aRoute('board', 'ada', { match: labelled('routed'), outcome }) });

    const cards = await several(8, (index) => add(`Random ${index}`));
    const assignees = [null, { runner: 'box-0' }, ...locals.map(({ profile }) => ({ agent: profile }))];
    const labels = ['red', 'Red', 'routed', 'a, "b" {c}'];
    const deeds = [
      (card) => move(card, pick(['todo', 'todo', 'doing', 'review', 'done'])),
      (card) => edit(card, { assignee: pick(assignees), title: pick(['Café', 'NULL', '\\']) }),
      (card) =>
        edit(card, { assignee: pick(assignees), standing: pick([null, null, { everyMinutes: 90.5, maxRuns: 2 }]) }),
      (card) => edit(card, { addLabels: [pick(labels)], removeLabels: [pick(labels)] }),
      (card) =>
        edit(card, { addParents: [pick(cards).number], removeParents: [pick(cards).number, pick(cards).number] }),
      (card) => table.comment(card, 'Noted'),
      (card) => table.sendBack(card, 'Again'),
      (card) => pick([table.archive, table.restore, table.restore, table.restore])(card),
    ];
    for (let round = 0; round < 40; round++) {
      await several(4, () => pick(deeds)(pick(cards)).catch((error) => expect(error).toMatchObject({ status: 409 })));
      if (round === 20)
        expect((await server.api.rebuild()).projections).toContainEqual(
          expect.objectContaining({ name: 'cards', corrected: 0 }),
        );
    }
    const underWay = `SELECT id FROM runs WHERE ended_at IS NULL UNION ALL SELECT id FROM effects WHERE status = 'pending'
      UNION ALL SELECT id FROM requests WHERE status = 'waiting' AND deferred_for IS NULL
      UNION ALL SELECT type FROM events WHERE decision IS NULL`;
    await eventually(async () => expect(await sql(underWay)).toEqual([]));
    expect(started).toBeGreaterThan(3);
    expect(await sql('SELECT number FROM cards WHERE run_id IS NOT NULL')).toEqual([]);

    const dump = () => sql('SELECT * FROM cards ORDER BY number');
    const rebuild = async () => (await server.api.rebuild()).projections.find(({ name }) => name === 'cards');
    const before = await dump();
    expect(await rebuild()).toMatchObject({ rows: before.length, corrected: 0 });
    await sql(
      `UPDATE cards SET "column" = 'doing', labels = '{wrong}' WHERE number = 1; UPDATE cards SET number = 9999 WHERE number = 2`,
    );
    expect(await rebuild()).toMatchObject({ corrected: 3 });
    expect(await dump()).toEqual(before);
    await sql('TRUNCATE cards');
    expect(await rebuild()).toMatchObject({ corrected: before.length });
    expect(await dump()).toEqual(before);
    expect(await sql(underWay)).toEqual([]);
  });
});
