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
  /** Tells whether a secret key is the right one. Null if the backup was made where there was none. */
  keyCheck: z.string().nullable(),
  /** The last value drawn from each. */
  sequences: z.record(z.string(), z.string()),
  /** How many rows each has, in the order of the file. */
  tables: z.record(z.string(), z.int()),
});
export type BackupHeader = z.output<typeof headerSchema>;

export const FORMAT_VERSION = 1;

/** So that the text of a row does not depend on how either server is set up. */
export const TEXT_SETTINGS = `SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3`;

export function keyCheckOf(settings: KeySettings): string | null {
  const key = findSecretKey(settings);
  return key ? deriveFrom(key, 'backup check', 8).toString('hex') : null;
}
