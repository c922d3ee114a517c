import pg from 'pg';
import type { EntityManager } from 'typeorm';
import { SetupError } from '#platform/config';
import type { Connection } from '../connection.js';
import { migrating } from '../data-source.js';
import { damaged, entriesOf, TEXT_SETTINGS, type BackupHeader } from './backup-file.js';

const CHARACTERS_AT_A_TIME = 1_000_000;

const quoted = pg.escapeIdentifier;

async function loadRows(manager: EntityManager, file: string): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  let table = '';
  let batch = { rows: [] as string[], characters: 0 };
  const flush = async () => {
    const { rows } = batch;
    if (!rows.length) return;
    const into = quoted(table);
    await manager.query(`INSERT INTO ${into} OVERRIDING SYSTEM VALUE SELECT * FROM unnest($1::text[]::${into}[])`, [
      rows,
    ]);
    counts.set(table, (counts.get(table) ?? 0) + rows.length);
    batch = { rows: [], characters: 0 };
  };
  for await (const entry of entriesOf(file)) {
    if (typeof entry === 'string') {
      batch.rows.push(entry);
      if ((batch.characters += entry.length) > CHARACTERS_AT_A_TIME) await flush();
    } else {
      await flush();
      table = (entry as { table?: string }).table ?? '';
    }
  }
  await flush();
  return counts;
}

/** Fills an empty database in one transaction: the backup's schema, then its rows, then the newer migrations. */
export function restoreBackup(connection: Connection, file: string, header: BackupHeader): Promise<void> {
  return migrating(connection, async (manager, migrate) => {
    const [{ isTaken }] = await manager.query<[{ isTaken: boolean }]>(
      `SELECT to_regclass('installation') IS NOT NULL AS "isTaken"`,
    );
    if (isTaken)
      throw new SetupError(
        'That database holds a Parallax already, and a restore replaces nothing. Give it an empty one.',
      );
    await migrate(header.migrations);

    const tables = Object.keys(header.tables);
    // What the triggers would derive is in the backup too.
    const setTriggers = (verb: string) =>
      manager.query(tables.map((table) => `ALTER TABLE ${quoted(table)} ${verb} TRIGGER USER`).join(';'));
    await manager.query(`${TEXT_SETTINGS}; DELETE FROM installation`);
    await setTriggers('DISABLE');
    const counts = await loadRows(manager, file);
    const short = tables.find((table) => (counts.get(table) ?? 0) !== header.tables[table]);
    if (short) throw damaged(file, `it does not have the ${header.tables[short]} rows of ${short}`);
    await setTriggers('ENABLE');
    for (const [name, value] of Object.entries(header.sequences))
      await manager.query('SELECT setval($1, $2)', [quoted(name), value]);

    await migrate();
    await manager.query('UPDATE installation SET restored_from = $1', [header.createdAt]);
    await manager.query(`ANALYZE ${tables.map(quoted).join(', ')}`);
  });
}
