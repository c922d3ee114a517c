import { readEnvironment, readSettings } from '#platform/config';
import { measureDiskUse, type FolderSize } from '#runner/lanes';
import { formatSize } from '#wording';
import type { Output } from '../client/output.js';

const MEASURE_MS = 3000;

const KINDS: Record<FolderSize['kind'], string> = {
  lanes: 'lanes',
  checkouts: 'checkouts',
  caches: 'package caches',
  agents: "agents' homes",
};

export const measureLocalDiskUse = () =>
  measureDiskUse(readSettings(readEnvironment()).dataDir, AbortSignal.timeout(MEASURE_MS));

/** A figure is approximate if it was not measured just now, and a lower bound if a folder never was. */
export function totalOf(sizes: FolderSize[]): string {
  const bytes = sizes.reduce((sum, size) => sum + (size.bytes ?? 0), 0);
  if (sizes.some((size) => size.bytes === null)) return bytes ? `over ${formatSize(bytes)}` : 'not yet measured';
  return `${sizes.every(({ isFresh }) => isFresh) ? '' : 'about '}${formatSize(bytes)}`;
}

/** The table is empty on a machine where no runner has worked. */
export function describeDiskUse(out: Output, sizes: FolderSize[]): string {
  const rows = Object.entries(KINDS).flatMap(([kind, name]) => {
    const folders = sizes.filter((size) => size.kind === kind).sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
    return folders.length ? [{ name, folders }] : [];
  });
  return out.table(rows, [
    ['on this machine', ({ name }) => name],
    ['count', ({ folders }) => folders.length],
    ['size', ({ folders }) => totalOf(folders)],
    ['largest', ({ folders }) => folders[0]!.path],
  ]);
}
