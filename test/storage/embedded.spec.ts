import { mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { getMetadataArgsStorage } from 'typeorm';
import '#apps/server';
import { connect, migrate, readBackupHeader } from '#platform/database';
import { vacuum } from '../../libs/platform/database/src/embedded/embedded-database.js';
import { rotateSnapshots } from '../../libs/platform/database/src/embedded/snapshots.js';
import { copyMigratedDatabase } from '../support/database-templates.js';
import { eventually } from '../support/eventually.js';
import { scratchFolder } from '../support/storage.js';

let dataDir, connection, a, b;

beforeAll(async () => {
  copyMigratedDatabase((dataDir = scratchFolder()));
  connection = await connect({ dataDir }, { info() {} });
});

beforeEach(async () => {
  [a, b] = [new pg.Client(connection.pool), new pg.Client(connection.pool)];
  await Promise.all([a.connect(), b.connect()]);
});

afterEach(async () => {
  await b.query('DROP TABLE IF EXISTS t');
  await Promise.all([a.end(), b.end()]);
});

afterAll(() => connection.close());

it("keeps one client out of another's transaction, and rolls back one that was abandoned", async () => {
  const count = async () => (await b.query('SELECT count(*)::int AS n FROM t')).rows[0].n;
  await a.query('CREATE TABLE t (n int PRIMARY KEY)');
  await a.query('BEGIN');
  await a.query('INSERT INTO t VALUES ($1)', [1]);
  const meanwhile = count();
  await a.query('INSERT INTO t VALUES ($1)', [2]);
  await a.query('COMMIT');
  expect(await meanwhile).toBe(2);

  await expect(b.query('INSERT INTO t VALUES ($1)', [1])).rejects.toMatchObject({ code: '23505' });
  await a.query('BEGIN');
  await a.query('DELETE FROM t');
  await a.end();
  expect(await count()).toBe(2);
});

it('keeps timers running during a slow query, and carries large values and notifications', async () => {
  let ticked = false;
  const slow = a.query('SELECT count(*) FROM generate_series(1, 2000000)').then(() => ticked);
  setTimeout(() => (ticked = true), 1);
  const text = '🎁'.repeat(2_000_000);
  const heard = new Promise((resolve) => b.on('notification', ({ payload }) => resolve(payload)));
  await b.query('LISTEN news');
  await a.query("SELECT pg_notify('news', $1)", ['hello']);
  const isWhole = (await a.query('SELECT $1::text AS text', [text])).rows[0].text === text;
  expect([await slow, isWhole, await heard]).toEqual([true, true, 'hello']);
});

it('reclaims dead rows in its upkeep, since nothing else would', async () => {
  const size = async () => (await a.query("SELECT pg_relation_size('t')::int AS n")).rows[0].n;
  await a.query('CREATE TABLE t AS SELECT generate_series(1, 50000); DELETE FROM t');
  const before = await size();
  await vacuum(connection.pool);
  expect(await size()).toBeLessThan(before / 10);
});

it('keeps the four latest snapshots, and makes none while the last is fresh', async () => {
  const folder = join(dataDir, 'snapshots');
  mkdirSync(folder);
  for (const name of ['2001-.backup', '2002-.backup', '2003-.backup', '2004-.backup', '2005-.backup.part', 'mine']) {
    writeFileSync(join(folder, name), '');
    utimesSync(join(folder, name), 0, 0);
  }
  await rotateSnapshots(connection.pool, { dataDir });
  await rotateSnapshots(connection.pool, { dataDir });
  const names = readdirSync(folder).sort();
  expect(names).toEqual(['2002-.backup', '2003-.backup', '2004-.backup', expect.stringMatching(/Z\.backup$/), 'mine']);
  expect((await readBackupHeader(join(folder, names[3]))).tables).toMatchObject({ installation: 1, runs: 0 });
});

it('says that it is taking a snapshot for as long as its upkeep writes one', async () => {
  const own = scratchFolder();
  copyMigratedDatabase(own);
  const timers = vi.spyOn(globalThis, 'setInterval');
  const opened = await connect({ dataDir: own }, console);
  const [upkeep] = timers.mock.calls.find(([, ms]) => ms === 5 * 60_000);
  timers.mockRestore();
  const query = pg.Client.prototype.query;
  const said = {};
  const spy = vi.spyOn(pg.Client.prototype, 'query').mockImplementation(function (text, ...rest) {
    said[String(text).split(' ')[0]] = opened.isTakingSnapshot();
    return query.call(this, text, ...rest);
  });
  onTestFinished(() => (spy.mockRestore(), opened.close()));
  upkeep();
  await eventually(() => expect([said.COMMIT, opened.isTakingSnapshot()]).toEqual([true, false]));
  expect(said).toMatchObject({ VACUUM: false, FETCH: true });
});

it('migrates to exactly the columns that the entities declare', async () => {
  const { rows } = await a.query(`SELECT table_name, replace(column_name, '_', '') || ' ' || is_nullable AS col
    FROM information_schema.columns WHERE table_schema = 'public'`);
  const storage = getMetadataArgsStorage();
  const mismatches = storage.tables.flatMap(({ target, name }) => {
    const declared = storage
      .filterColumns(target)
      .map(({ propertyName, options }) => `${propertyName.toLowerCase()} ${options.nullable ? 'YES' : 'NO'}`);
    const actual = rows.filter((row) => row.table_name === name).map(({ col }) => col);
    return [...declared, ...actual]
      .filter((col) => !declared.includes(col) || !actual.includes(col))
      .map((col) => `${name}.${col}`);
  });
  expect(mismatches).toEqual([]);
  expect(storage.tables.length).toBeGreaterThan(9);
});

it('refuses a database from a newer version, untouched', async () => {
  await a.query("INSERT INTO migrations (timestamp, name) VALUES (9999999999999, 'Future9999999999999')");
  // One that looks pending, so that there is something to leave undone.
  await a.query("DELETE FROM migrations WHERE name LIKE 'Restore%'");
  async function contents() {
    const all = {};
    for (const { tablename } of (await a.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).rows) {
      const { fields, rows } = await a.query(`TABLE ${a.escapeIdentifier(tablename)}`);
      all[tablename] = { columns: fields.map(({ name }) => name), rows };
    }
    return all;
  }
  const before = await contents();
  await expect(migrate(connection)).rejects.toThrow('newer Parallax');
  expect(before.installation.rows).toHaveLength(1);
  expect(await contents()).toEqual(before);
});
