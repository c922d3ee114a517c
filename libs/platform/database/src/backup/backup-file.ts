import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MIGRATIONS } from '#migrations';
import { SetupError } from '#platform/config';
import { messageOf } from '#rules';
import { FORMAT_VERSION, headerSchema, type BackupHeader } from './format.js';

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
