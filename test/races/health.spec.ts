import pg from 'pg';
import { eventually } from '../support/eventually.js';
import { worldWith } from '../support/labelled-issues.js';
import { Product } from '../support/product.js';
import { Relay } from '../support/relay.js';
import { freshStorage, query, SIZE } from '../support/storage.js';

const withServers = SIZE === 'embedded' ? describe.skip : describe;
const onPostgres = SIZE === 'postgres' ? it : it.skip;
const onRedis = SIZE === 'redis' ? it : it.skip;

withServers('/health is 503 with the cause, and 200 again by itself', () => {
  let world, storage, database, redis;

  beforeAll(async () => {
    storage = await freshStorage();
    database = await Relay.before(storage.DATABASE_URL);
    redis = storage.REDIS_URL && (await Relay.before(storage.REDIS_URL));
    world = await worldWith({ DATABASE_URL: database.url, ...(redis && { REDIS_URL: redis.url }) });
  });

  afterAll(async () => {
    await world.close();
    await Promise.all([database.close(), redis?.close()]);
  });

  const sql = (text) => query(storage.DATABASE_URL, text);
  const health = () => world.product.http('GET', '/health');
  const expectUnhealthy = (cause) =>
    eventually(async () =>
      expect(await health()).toMatchObject({ status: 503, body: { error: expect.stringMatching(cause) } }),
    );

  /** An issue that is labelled during the fault gets its comment after it. */
  async function expectOutage(cause, begin, end) {
    let issues;
    try {
      await begin();
      issues = world.label();
      await expectUnhealthy(cause);
      expect(await world.product.cli('status')).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    } finally {
      await end();
    }
    await eventually(async () => expect((await health()).status).toBe(200));
    await world.api.resync();
    await world.expectCommentedOnce(issues);
  }

  const renaming = (kind, from, to) => [
    () => sql(`ALTER ${kind} ${from} RENAME TO ${to}`),
    () => sql(`ALTER ${kind} ${from.replace(/\w+$/, to)} RENAME TO ${from.match(/\w+$/)[0]}`),
  ];

  it('for a paused queue', () => {
    const press = (button) => () => world.product.http('PUT', `/queues/api/queues/agent-lock/${button}`);
    return expectOutage(/"agent-lock" is paused/, press('pause'), press('resume'));
  });

  onPostgres('for workers that cannot take a job, with which no server starts either', async () => {
    const [begin, end] = renaming('FUNCTION', 'bullmq.move_to_active', 'gone');
    await expectOutage(
      /cannot be worked: function move_to_active.* does not exist/,
      async () => {
        await begin();
        const replica = await Product.prepare({ verb: 'server', sharing: world.product });
        const refusal = await replica.start().then(() => replica.kill(), String);
        expect(refusal).toMatch(/exited[^]*cannot be worked/);
      },
      end,
    );
  });

  onPostgres('for a handler whose every job fails', () =>
    expectOutage(
      /Every job of the queue "agent-lock" fails: no more runs/,
      () =>
        sql(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN RAISE insufficient_privilege USING MESSAGE = 'no more runs'; END $$;
          CREATE TRIGGER refuse BEFORE INSERT ON runs EXECUTE FUNCTION refuse()`),
      () => sql('DROP FUNCTION refuse CASCADE'),
    ),
  );

  onPostgres('for a Postgres whose disk is full, which a call that writes is told too', () =>
    expectOutage(
      /disk is full/,
      async () => {
        await sql(`CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
          CREATE TRIGGER no_room BEFORE INSERT ON events EXECUTE FUNCTION no_room()`);
        await expect(world.api.createCard({ body: { title: 'One more' } })).rejects.toMatchObject({ status: 507 });
        await eventually(async () =>
          expect((await world.api.listAlerts()).alerts).toMatchObject([{ type: 'disk.full' }]),
        );
      },
      () => sql('DROP FUNCTION no_room CASCADE'),
    ),
  );

  onPostgres('for a frozen database', () =>
    expectOutage(
      /The database does not answer/,
      () => database.freeze(),
      () => database.freeze(false),
    ),
  );

  onPostgres('for a database that is gone', () =>
    expectOutage(
      /The database fails/,
      () => database.refuse(),
      () => database.refuse(false),
    ),
  );

  onPostgres('for a read-only database', () => {
    const setReadOnly = (value) => async () => {
      const name = new URL(storage.DATABASE_URL).pathname.slice(1);
      await query(process.env.TEST_DATABASE_URL, `ALTER DATABASE ${name} SET default_transaction_read_only = ${value}`);
      database.refuse();
      database.refuse(false);
    };
    return expectOutage(/read-only/, setReadOnly('on'), setReadOnly('off'));
  });

  onPostgres('for notifications that stop arriving on a connection that stays open', async () => {
    database.deafen(({ listens }) => listens);
    await expectUnhealthy(/LISTEN/);
    await eventually(async () => expect((await health()).status).toBe(200));
    await world.expectCommentedOnce(world.label());
  });

  onRedis('for a Redis that is gone', () =>
    expectOutage(
      /Redis cannot be reached/,
      () => redis.refuse(),
      () => redis.refuse(false),
    ),
  );

  onRedis('for a frozen Redis', () =>
    expectOutage(
      /Redis does not answer/,
      () => redis.freeze(),
      () => redis.freeze(false),
    ),
  );

  onPostgres('and a flood of calls is not passed on to the database', async () => {
    const listener = new pg.Client(storage.DATABASE_URL);
    let examinations = 0;
    await listener.on('notification', () => examinations++).connect();
    await listener.query('LISTEN parallax_test');
    const answers = await Promise.all(Array.from({ length: 200 }, health));
    await listener.end();
    expect(answers.filter(({ status }) => status !== 200)).toEqual([]);
    expect(examinations).toBeLessThan(20);
  });
});
