import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { MIGRATIONS } from '#migrations';
import { deriveFrom, findSecretKey, SetupError, type KeySettings } from '#platform/config';
import { messageOf } from '#rules';

/**
 * A backup is gzipped JSON Lines: this header, then each table's name as an object followed by its rows as strings.
 * A row is in Postgres' own text form, which is exact for every type.
 */
export const headerSchema = z.object({
  format: z.literal('parallax-backup'),
  version: z.int(),
  createdAt: z.iso.datetime(),
  migrations: z.array(z.string()),
  /** Lets a restore check that it has the right secret key. Null if the backup was made without one. */
  keyCheck: z.string().nullable(),
  /** The last value of each sequence. */
  sequences: z.record(z.string(), z.string()),
  /** The row count of each table, in the order of the file. */
  tables: z.record(z.string(), z.int()),
});
export type BackupHeader = z.output<typeof headerSchema>;

export const FORMAT_VERSION = 1;

/** These settings keep the text of a row from depending on how either server is set up. */
export const TEXT_SETTINGS = `SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3`;

export function keyCheckOf(settings: KeySettings): string | null {
  const key = findSecretKey(settings);
  return key ? deriveFrom(key, 'backup check', 8).toString('hex') : null;
}

export const damaged = (file: string, why: string) => new SetupError(`${file} is not a whole Parallax backup: ${why}.`);

/** Yields the file's lines, parsed. Gzip's checksum is tested at the end. */
export async function* entriesOf(file: string): AsyncGenerator<unknown> {
  const input = pipeline(createReadStream(file), createGunzip(), () => undefined);
  try {
    for await (const line of createInterface({ input })) yield JSON.parse(line);
  } catch (error) {
    throw damaged(file, messageOf(error));
  } finally {
    input.destroy();
  }
}

/** Refuses what this version cannot restore, before any database is touched. */
export async function readBackupHeader(file: string): Promise<BackupHeader> {
  const entries = entriesOf(file);
  const { data: header } = headerSchema.safeParse((await entries.next()).value);
  await entries.return(undefined);
  if (!header) throw damaged(file, 'it does not begin as one');
  const isKnown = (name: string) => MIGRATIONS.some((migration) => migration.name === name);
  if (header.version > FORMAT_VERSION || !header.migrations.every(isKnown))
    throw new SetupError(`${file} was made by a newer Parallax. Upgrade.`);
  return header;
}
