import { execFile } from 'node:child_process';
import { readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { replaceFile } from '#platform/config';
import { readJson } from '../files.js';

/** Where each kind lies in the data folder, and how many levels below that its folders are. */
const PLACES = {
  lanes: ['lanes', 2],
  checkouts: ['checkouts', 1],
  caches: ['sandbox/caches', 1],
  agents: ['sandbox/agents', 1],
} as const;

export interface FolderSize {
  kind: keyof typeof PLACES;
  path: string;
  /** Null if it has never been measured. */
  bytes: number | null;
  /** False if there was no time to measure it now, so that `bytes` is the last figure. */
  isFresh: boolean;
}

const rememberedSchema = z.record(z.string(), z.object({ bytes: z.number(), at: z.number() }));

async function foldersBelow(folder: string, depth: number): Promise<string[]> {
  if (!depth) return [folder];
  const real = await realpath(folder).catch(() => folder);
  const entries = await readdir(real, { withFileTypes: true }).catch(() => []);
  // A person may have linked a repository's lanes to another disk.
  const folders = entries.filter((entry) => entry.isDirectory() || (depth > 1 && entry.isSymbolicLink()));
  return (await Promise.all(folders.map(({ name }) => foldersBelow(join(real, name), depth - 1)))).flat();
}

/** `du` follows no link. It fails for a file that it cannot read or that has just gone, and still gives its total. */
function measure(path: string, signal: AbortSignal): Promise<number | undefined> {
  return new Promise((resolve) => {
    execFile('du', ['-sk', path], { signal }, (_, output) => {
      const kibibytes = /^\d+/.exec(output)?.[0];
      resolve(kibibytes ? Number(kibibytes) * 1024 : undefined);
    });
  });
}

/** Measures until the signal aborts, beginning with the folders whose last figure is oldest, and remembers the figures. */
export async function measureDiskUse(dataDir: string, signal: AbortSignal): Promise<FolderSize[]> {
  const file = join(dataDir, 'disk-use.json');
  const earlier = (await readJson(file, rememberedSchema)) ?? {};
  const sizes: FolderSize[] = [];
  for (const kind of Object.keys(PLACES) as FolderSize['kind'][]) {
    const [place, depth] = PLACES[kind];
    for (const path of await foldersBelow(join(dataDir, place), depth))
      sizes.push({ kind, path, bytes: earlier[path]?.bytes ?? null, isFresh: false });
  }

  const remembered: typeof earlier = {};
  for (const size of sizes.toSorted((a, b) => (earlier[a.path]?.at ?? 0) - (earlier[b.path]?.at ?? 0))) {
    const bytes = signal.aborted ? undefined : await measure(size.path, signal);
    if (bytes !== undefined) Object.assign(size, { bytes, isFresh: true });
    const figure = bytes === undefined ? earlier[size.path] : { bytes, at: Date.now() };
    if (figure) remembered[size.path] = figure;
  }
  // The figures only save time, so a disk that is full must not keep them from being shown.
  if (sizes.length) await replaceFile(file, JSON.stringify(remembered)).catch(() => undefined);
  return sizes;
}
