import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import pg from 'pg';
import { SetupError, syncFile, syncFolder, type KeySettings } from '#platform/config';
import { withClient } from '../preparing-client.js';
import { FORMAT_VERSION, keyCheckOf, TEXT_SETTINGS, type BackupHeader } from './backup-file.js';

/** A row may hold a prompt, an answer and a diff. */
const ROWS_AT_A_TIME = 200;

const quoted = pg.escapeIdentifier;

/** Escapes U+2028 and U+2029, which JSON keeps but some line readers, such as a newer Node's, take for line ends. */
const oneLine = (row: string) => JSON.stringify(row).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');

/** Lists each table after those that it refers to. The queues' schema is left out, since it holds only wake-ups. */
async function tablesInOrder(client: pg.Client): Promise<string[]> {
  const { rows } = await client.query<{ name: string; needs: string[] }>(`
    SELECT relname AS name, ARRAY(
      SELECT p.relname::text FROM pg_constraint JOIN pg_class p ON p.oid = confrelid WHERE conrelid = t.oid) AS needs
    FROM pg_class t WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname <> 'migrations' ORDER BY 1`);
  const ordered = new Set<string>();
  const place = (name: string) => {
    for (const needed of rows.find((row) => row.name === name)?.needs ?? []) if (needed !== name) place(needed);
    ordered.add(name);
  };
  for (const { name } of rows) place(name);
  return [...ordered];
}

async function describe(client: pg.Client, settings: KeySettings): Promise<BackupHeader> {
  const tables: BackupHeader['tables'] = {};
  for (const name of await tablesInOrder(client))
    tables[name] = Number(
      (await client.query<{ count: string }>(`SELECT count(*) FROM ${quoted(name)}`)).rows[0]!.count,
    );
  if (!tables.installation) throw new SetupError('That database holds no Parallax.');
  const migrations = await client.query<{ name: string }>('SELECT name FROM migrations ORDER BY id');
  const sequences = await client.query<[string, string]>({
    text: `SELECT sequencename, last_value::text FROM pg_sequences
      WHERE schemaname = current_schema() AND last_value IS NOT NULL AND sequencename <> 'migrations_id_seq'`,
    rowMode: 'array',
  });
  return {
    format: 'parallax-backup',
    version: FORMAT_VERSION,
    createdAt: new Date().toISOString(),
    migrations: migrations.rows.map(({ name }) => name),
    keyCheck: keyCheckOf(settings),
    sequences: Object.fromEntries(sequences.rows),
    tables,
  };
}

async function* linesOf(client: pg.Client, header: BackupHeader): AsyncGenerator<string> {
  yield `${JSON.stringify(header)}\n`;
  for (const table of Object.keys(header.tables)) {
    yield `${JSON.stringify({ table })}\n`;
    await client.query(`DECLARE backup NO SCROLL CURSOR FOR SELECT ROW(t.*)::text AS row FROM ${quoted(table)} t`);
    for (let count = ROWS_AT_A_TIME; count === ROWS_AT_A_TIME;) {
      const { rows } = await client.query<{ row: string }>(`FETCH ${ROWS_AT_A_TIME} FROM backup`);
      count = rows.length;
      yield rows.map(({ row }) => `${oneLine(row)}\n`).join('');
    }
    await client.query('CLOSE backup');
  }
}

/** Writes every row as of one instant. The file appears only once it is whole and on the disk. */
export function writeBackup(pool: pg.PoolConfig, settings: KeySettings, file: string): Promise<BackupHeader> {
  const draft = `${file}.part`;
  return withClient(pool, async (client) => {
    await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${TEXT_SETTINGS}`);
    const header = await describe(client, settings);
    await pipeline(linesOf(client, header), createGzip({ level: 1 }), createWriteStream(draft, { mode: 0o600 }));
    await client.query('COMMIT');
    await syncFile(draft);
    await rename(draft, file);
    await syncFolder(dirname(file));
    return header;
  }).finally(() => rm(draft, { force: true }));
}
