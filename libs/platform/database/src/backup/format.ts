import { z } from 'zod';
import { deriveFrom, findSecretKey, type KeySettings } from '#platform/config';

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
