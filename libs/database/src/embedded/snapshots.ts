import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import type { KeySettings } from '#config';
import { writeBackup } from '../backup/write-backup.js';

const EVERY_MS = 6 * 3_600_000;
const KEPT = 4;

export const snapshotFolder = (dataDir: string) => join(dataDir, 'snapshots');

/** Makes a backup if the last is old enough. The oldest goes only once the new one is on the disk. */
export async function rotateSnapshots(pool: pg.PoolConfig, settings: KeySettings): Promise<void> {
  const folder = snapshotFolder(settings.dataDir);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const found = (await readdir(folder)).filter((name) => /^\d{4}-.*\.backup(\.part)?$/.test(name)).sort();
  const nameNow = `${new Date().toISOString().replaceAll(':', '-')}.backup`;
  // One that is dated after now was made before the clock was set back, so it is older than the rest.
  const named = found.filter((name) => name.endsWith('.backup'));
  const whole = [...named.filter((name) => name > nameNow), ...named.filter((name) => name <= nameNow)];
  const latest = whole.at(-1);
  if (latest && Math.abs(Date.now() - (await stat(join(folder, latest))).mtimeMs) < EVERY_MS) return;

  await writeBackup(pool, settings, join(folder, nameNow));
  const kept = whole.slice(1 - KEPT);
  for (const name of found) if (!kept.includes(name)) await rm(join(folder, name));
}
