import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '#platform/config';
import { progressFileOf, readProgress, type LogEnd } from './progress-file.js';
import { latestSnapshot } from './snapshots.js';

const SEGMENT_BYTES = 16n * 1024n * 1024n;

/** The size of `pg_control`, and the places in it of the state and of the last checkpoint's position in the log. */
const CONTROL = { bytes: 8192, stateAt: 16, checkpointAt: 32 };
const SHUT_DOWN = 1;
/** After a clean stop, the log ends with the checkpoint's own record, which is shorter than this. */
const CHECKPOINT_BYTES = 256n;

export const databaseFolder = (dataDir: string) => join(dataDir, 'database');

const sizeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

function positionOf({ segment, offset, bytes }: LogEnd): bigint {
  const [high, low] = [BigInt(`0x${segment.slice(8, 16)}`), BigInt(`0x${segment.slice(16)}`)];
  return (high << 32n) + low * SEGMENT_BYTES + BigInt(offset + bytes.length);
}

function logHolds(folder: string, { segment, offset, bytes }: LogEnd): boolean {
  const file = join(folder, 'pg_wal', segment);
  return existsSync(file) && bytes.equals(readFileSync(file).subarray(offset, offset + bytes.length));
}

/** What is wrong with the database's folder, as far as reading it can tell. It changes nothing. */
export function findDamage(dataDir: string): string | undefined {
  const folder = databaseFolder(dataDir);
  if (!existsSync(folder)) return 'the folder is missing';
  // Without this file, PGlite would make a new database over the old one.
  if (!sizeOf(join(folder, 'PG_VERSION'))) return 'PG_VERSION is missing or empty';
  if (sizeOf(join(folder, 'global/pg_control')) < CONTROL.bytes) return 'global/pg_control is missing or cut short';
  if (!existsSync(join(folder, 'pg_wal'))) return 'pg_wal is missing';
  const { logEnd, sizes } = readProgress(progressFileOf(dataDir));
  const control = readFileSync(join(folder, 'global/pg_control'));
  const sinceCheckpoint = logEnd ? positionOf(logEnd) - control.readBigUInt64LE(CONTROL.checkpointAt) : 0n;
  // The database is ahead of the progress file, as after another program ran it, so listed files may rightly be gone.
  if (!logEnd || sinceCheckpoint <= 0n) return undefined;
  // Postgres replays nothing after what it takes for a clean stop.
  const wouldSkipLog = control.readInt32LE(CONTROL.stateAt) === SHUT_DOWN && sinceCheckpoint > CHECKPOINT_BYTES;
  if (wouldSkipLog || !logHolds(folder, logEnd))
    return 'it lacks its latest changes, so all or part of it is an older copy, or pg_wal has lost files';
  const [short] = sizes.find(([name, size]) => sizeOf(join(folder, name)) < size) ?? [];
  return short && `${short} is missing or cut short`;
}

export function damageError(dataDir: string, cause: string): SetupError {
  const snapshot = latestSnapshot(dataDir);
  const folder = databaseFolder(dataDir);
  return new SetupError(
    [
      `The embedded database in ${folder} is damaged: ${cause}.`,
      `Put the right folder back. Or move it aside, and run: parallax restore ${snapshot ?? 'BACKUP_FILE'}`,
      snapshot ? 'That is the latest snapshot.' : 'There is no snapshot in the data folder.',
      `To go on with an older copy, or with no folder and so a new database, delete ${progressFileOf(dataDir)}. Work that was done since may then run again.`,
    ].join('\n'),
  );
}
