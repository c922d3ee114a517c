import { existsSync, readdirSync } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import { makeFolder, type KeySettings } from '#platform/config';
import { writeBackup } from '../backup/write-backup.js';

const EVERY_MS = 6 * 3_600_000;
const KEPT = 4;

export const snapshotFolder = (dataDir: string) => join(dataDir, 'snapshots');

const nameNow = () => `${new Date().toISOString().replaceAll(':', '-')}.backup`;
const isWhole = (name: string) => name.endsWith('.backup');

/** Lists the snapshots oldest first, including those that a crash left unfinished. */
function namesIn(folder: string): string[] {
  const found = (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => /^\d{4}-.*\.backup(\.part)?$/.test(name))
    .sort();
  const now = nameNow();
  // One that is dated after now was made before the clock was set back, so it is older than the rest.
  return [...found.filter((name) => name > now), ...found.filter((name) => name <= now)];
}

export function latestSnapshot(dataDir: string): string | undefined {
  const name = namesIn(snapshotFolder(dataDir)).findLast(isWhole);
  return name && join(snapshotFolder(dataDir), name);
}

/** Makes a backup if the last is old enough. The oldest goes only once the new one is on the disk. */
export async function rotateSnapshots(pool: pg.PoolConfig, settings: KeySettings): Promise<void> {
  const folder = snapshotFolder(settings.dataDir);
  const found = namesIn(folder);
  const whole = found.filter(isWhole);
  const latest = whole.at(-1);
  if (latest && Math.abs(Date.now() - (await stat(join(folder, latest))).mtimeMs) < EVERY_MS) return;

  makeFolder(folder);
  await writeBackup(pool, settings, join(folder, nameNow()));
  const kept = whole.slice(1 - KEPT);
  for (const name of found) if (!kept.includes(name)) await rm(join(folder, name));
}
