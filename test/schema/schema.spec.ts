// Holds the server's source to the migrated database: who writes each table, the raw statements, and the entities.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import pg from 'pg';
import { getMetadataArgsStorage } from 'typeorm';
import '#apps/server';
import { DEFERRALS } from '#pipeline/agent-lock';
import { connect } from '#platform/database';
import { DeferralCodes1798500000000 } from '../../migrations/1798500000000-deferral-codes.js';
import { copyMigratedDatabase } from '../support/database-templates.js';
import { parse, serverSources } from './source-files.js';
import { statementsIn } from './statements.js';
import { TABLES_OF } from './table-owners.js';
import { objectionTo, writesIn } from './table-writes.js';

const sources = serverSources();
const { tables: entities, columns: entityColumns } = getMetadataArgsStorage();
const tableOfEntity = new Map(entities.map(({ target, name }) => [target.name, name]));

/** The file of each statement that cannot be worked out from the source. Only the tests of its feature check it. */
const ASSEMBLED_IN = [
  'agent-lock.step.ts',
  'alerts.ts',
  'clock-watch.ts',
  'gauges.ts',
  'held-records.ts',
  'held-records.ts',
  'inventory.ts',
  'need-source.ts',
  'prunes.ts',
  'prunes.ts',
  'records.ts',
  'requests.ts',
  'requests.ts',
  'spending.ts',
];

let client, columns;

beforeAll(async () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'parallax-schema-'));
  copyMigratedDatabase(dataDir);
  const connection = await connect({ dataDir }, console);
  client = new pg.Client(connection.pool);
  await client.connect();
  ({ rows: columns } = await client.query(`
    SELECT relname AS table, attname AS name, format_type(atttypid, NULL) AS type, NOT attnotnull AS "isNullable"
    FROM pg_attribute JOIN pg_class t ON t.oid = attrelid
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped`));
  return async () => {
    await client.end();
    await connection.close();
    rmSync(dataDir, { recursive: true });
  };
});

describe('each table', () => {
  const objectionsTo = (files) => writesIn(files, tableOfEntity).flatMap((write) => objectionTo(write) ?? []);

  it('has exactly one owner', () => {
    const tables = [...new Set(columns.map(({ table }) => table))];
    expect(Object.values(TABLES_OF).flat().sort()).toEqual(tables.sort());
  });

  it('is written by its owner, and by no other lib', () => {
    expect(objectionsTo(sources)).toEqual([]);
    const written = writesIn(sources, tableOfEntity).map(({ table }) => table);
    const neverWritten = Object.values(TABLES_OF)
      .flat()
      .filter((table) => !written.includes(table));
    expect(neverWritten).toEqual(['search_documents', 'migrations']);
  });

  it.each([
    ['db.sql`UPDATE runs SET withheld = true`', /writes runs\. Call domain\/runs/],
    ['db.sql`with gone as (delete\nfrom "requests") select 1`', /writes requests/],
    ['const piece = sql`INSERT INTO events VALUES (${id})`', /writes events/],
    ["manager.query('TRUNCATE effects')", /writes effects/],
    ['db.repository(Run).update({ id }, { withheld: true })', /writes runs/],
    ['const rows = db.repository(Project)', /writes projects/],
    ['timetable({ waits: [{ table: sql`routes`, column: sql`fired_at` }] })', /writes routes/],
    ['db.sql`DELETE FROM ${table}`', /a table that it does not name/],
    ['db.sql`INSERT INTO novelties DEFAULT VALUES`', /has no owner/],
  ])('is refused to the board in: %s', (code, objection) => {
    expect(objectionsTo([parse('libs/features/board/src/example.ts', code)])).toEqual([
      expect.stringMatching(objection),
    ]);
  });

  it.each([
    'db.sql`INSERT INTO cards VALUES (1) ON CONFLICT DO UPDATE SET title = 1`',
    'db.sql`SELECT * FROM runs FOR NO KEY UPDATE SKIP LOCKED`',
    'db.repository(Run).findBy({ orgId })',
  ])('is open to the board in: %s', (code) => {
    expect(objectionsTo([parse('libs/features/board/src/example.ts', code)])).toEqual([]);
  });
});

describe('raw statements', () => {
  async function refusalsOf(statements) {
    const refusals = [];
    for (const { place, texts } of statements) {
      for (const text of texts)
        await client
          .query(`PREPARE checked AS ${text}; DEALLOCATE checked`)
          .catch(({ message }) => refusals.push(`${place}: ${message}`));
    }
    return refusals;
  }

  it('can all be prepared, except those that are put together from pieces while the server runs', async () => {
    const refusals = await refusalsOf(statementsIn(sources));
    const isAssembled = (refusal) => /syntax error at or near "\$\d+"|could not determine data type/.test(refusal);
    expect(refusals.filter((refusal) => !isAssembled(refusal))).toEqual([]);
    const places = new Set(refusals.map((refusal) => refusal.split(': ')[0]));
    expect([...places].map((place) => basename(place).split(':')[0]).sort()).toEqual(ASSEMBLED_IN);
  });

  it("that name requests by id or by item cannot be planned as a scan of a line's index", () => {
    const namesRequests = /\b(id|item_id) = (ANY|i\.id|q\.item_id|\$\{)[^`]*\$\{IS_OPEN\}/;
    const lines = sources.flatMap(({ text }) => text.split('\n'));
    expect(lines.filter((line) => namesRequests.test(line))).toEqual([]);
    expect('WHERE item_id = i.id AND ${IS_OPEN}').toMatch(namesRequests);
  });

  it('are refused for a wrong column, even in a piece that only a condition adds', async () => {
    const code =
      'const isLate = (at) => sql`ended > ${at}`; db.sql`SELECT id FROM runs WHERE ${all ? sql`true` : isLate(at)}`';
    expect(await refusalsOf(statementsIn([parse('example.ts', code)]))).toEqual([
      'example.ts:1: column "ended" does not exist',
    ]);
  });
});

it.each(entities.map(({ target, name }) => [target.name, name, target]))(
  'the entity %s has the columns of %s',
  (_name, table, target) => {
    const declared = entityColumns
      .filter((column) => column.target === target)
      .map(({ propertyName, options: { type, array, nullable = false } }) => ({
        table,
        name: propertyName.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
        type: (type === 'timestamptz' ? 'timestamp with time zone' : type) + (array ? '[]' : ''),
        isNullable: nullable,
      }));
    const byName = (a, b) => a.name.localeCompare(b.name);
    expect(declared.sort(byName)).toEqual(columns.filter((column) => column.table === table).sort(byName));
  },
);

it('turns each sentence that a deferred request stored into the code that shows that sentence', async () => {
  const codes = ['history-unread', 'card-blocked', 'review-full', 'store-away'];
  await client.query('BEGIN; CREATE TEMPORARY TABLE requests (deferred_for text)');
  onTestFinished(() => client.query('ROLLBACK'));
  await client.query('INSERT INTO requests SELECT unnest($1::text[])', [codes.map((code) => DEFERRALS[code])]);
  await new DeferralCodes1798500000000().up(client);
  const { rows } = await client.query('SELECT deferred_for AS code FROM requests');
  expect(rows.map(({ code }) => code)).toEqual(codes);
});
