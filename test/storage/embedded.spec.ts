import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { copyEmptyDatabase, copyMigratedDatabase } from '../support/database-templates.js';
import { scratchFolder } from '../support/storage.js';

/** The embedded database starts a worker thread from the built files, so each case runs in a process of its own. */
async function withDatabase(body, copy = copyEmptyDatabase) {
  const dataDir = scratchFolder();
  copy(dataDir);
  const script = `
    import pg from 'pg';
    import { connect, migrate } from '#platform/database';
    const dataDir = process.argv[1];
    const connection = await connect({ dataDir }, { info() {} });
    const open = async () => { const client = new pg.Client(connection.pool); await client.connect(); return client; };
    const [a, b] = [await open(), await open()];
    console.log(JSON.stringify(await (async () => { ${body} })()));
    process.exit();`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', script, dataDir]);
  return JSON.parse(stdout);
}

it("keeps one client out of another's transaction, and rolls back one that was abandoned", async () => {
  const counts = await withDatabase(`
    await a.query('CREATE TABLE t (n int PRIMARY KEY)');
    await a.query('BEGIN');
    await a.query('INSERT INTO t VALUES ($1)', [1]);
    const meanwhile = b.query('SELECT count(*)::int AS n FROM t');
    await a.query('INSERT INTO t VALUES ($1)', [2]);
    await a.query('COMMIT');
    const whole = (await meanwhile).rows[0].n;

    const code = await b.query('INSERT INTO t VALUES ($1)', [1]).catch((error) => error.code);
    await a.query('BEGIN');
    await a.query('DELETE FROM t');
    await a.end();
    return [whole, code, (await b.query('SELECT count(*)::int AS n FROM t')).rows[0].n];`);
  expect(counts).toEqual([2, '23505', 2]);
});

it('keeps timers running during a slow query, and carries large values and notifications', async () => {
  const seen = await withDatabase(`
    let ticked = false;
    const slow = a.query('SELECT count(*) FROM generate_series(1, 2000000)').then(() => ticked);
    setTimeout(() => (ticked = true), 1);
    const text = '🎁'.repeat(2_000_000);
    const heard = new Promise((resolve) => b.on('notification', ({ payload }) => resolve(payload)));
    await b.query('LISTEN news');
    await a.query("SELECT pg_notify('news', $1)", ['hello']);
    return [await slow, (await a.query('SELECT $1::text AS text', [text])).rows[0].text === text, await heard];`);
  expect(seen).toEqual([true, true, 'hello']);
});

it('reclaims dead rows in its upkeep, since nothing else would', async () => {
  const [before, after] = await withDatabase(`
    const { tidy } = await import('./dist/libs/platform/database/src/embedded/embedded-database.js');
    const size = async () => (await a.query("SELECT pg_relation_size('t')::int AS n")).rows[0].n;
    await a.query('CREATE TABLE t AS SELECT generate_series(1, 50000); DELETE FROM t');
    const before = await size();
    await tidy(connection.pool);
    return [before, await size()];`);
  expect(after).toBeLessThan(before / 10);
});

it('keeps the four latest snapshots, and makes none while the last is fresh', async () => {
  const { names, tables } = await withDatabase(
    `
    const { rotateSnapshots } = await import('./dist/libs/platform/database/src/embedded/snapshots.js');
    const { readBackupHeader } = await import('#platform/database');
    const fs = await import('node:fs');
    const folder = dataDir + '/snapshots/';
    fs.mkdirSync(folder);
    for (const name of ['2001-.backup', '2002-.backup', '2003-.backup', '2004-.backup', '2005-.backup.part', 'mine']) {
      fs.writeFileSync(folder + name, '');
      fs.utimesSync(folder + name, 0, 0);
    }
    for (const round of [1, 2]) await rotateSnapshots(connection.pool, { dataDir });
    const names = fs.readdirSync(folder).sort();
    return { names, tables: (await readBackupHeader(folder + names[3])).tables };`,
    copyMigratedDatabase,
  );
  expect(names).toEqual(['2002-.backup', '2003-.backup', '2004-.backup', expect.stringMatching(/Z\.backup$/), 'mine']);
  expect(tables).toMatchObject({ installation: 1, runs: 0 });
});

it('migrates to exactly the columns that the entities declare, and refuses a database from a newer version, untouched', async () => {
  const { mismatches, tables, refusal, before, after } = await withDatabase(
    `
    await import('#apps/server');
    const { getMetadataArgsStorage } = await import('typeorm');
    const { rows } = await a.query(\`SELECT table_name, replace(column_name, '_', '') || ' ' || is_nullable AS col
      FROM information_schema.columns WHERE table_schema = 'public'\`);
    const storage = getMetadataArgsStorage();
    const mismatches = storage.tables.flatMap(({ target, name }) => {
      const declared = storage.filterColumns(target).map((c) => c.propertyName.toLowerCase() + (c.options.nullable ? ' YES' : ' NO'));
      const actual = rows.filter((row) => row.table_name === name).map(({ col }) => col);
      return [...declared, ...actual].filter((col) => !declared.includes(col) || !actual.includes(col)).map((col) => name + '.' + col);
    });
    await a.query("INSERT INTO migrations (timestamp, name) VALUES (9999999999999, 'Future9999999999999')");
    // One that looks pending, so that there is something to leave undone.
    await a.query("DELETE FROM migrations WHERE name LIKE 'Restore%'");
    const contents = async () => {
      const all = {};
      for (const { tablename } of (await a.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).rows) {
        const { fields, rows } = await a.query('TABLE ' + a.escapeIdentifier(tablename));
        all[tablename] = { columns: fields.map(({ name }) => name), rows };
      }
      return all;
    };
    const before = await contents();
    const refusal = await migrate(connection).catch((error) => error.message);
    return { mismatches, tables: storage.tables.length, refusal, before, after: await contents() };`,
    copyMigratedDatabase,
  );
  expect(mismatches).toEqual([]);
  expect(tables).toBeGreaterThan(9);
  expect(refusal).toContain('newer Parallax');
  expect(before.installation.rows).toHaveLength(1);
  expect(after).toEqual(before);
});
