import { createHash } from 'node:crypto';
import { constants, type Dirent } from 'node:fs';
import { lstat, mkdir, open, readdir, readFile, readlink, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import type { z } from 'zod';
import { isWithin } from '#runner/processes';

/** The most that is read into memory from one of git's small files. */
const MOST_BYTES = 64 * 1024 * 1024;

export const remove = (path: string) => rm(path, { recursive: true, force: true, maxRetries: 3 });

/** Whether the path exists, and no part of it is a symbolic link. */
export const isReal = async (path: string) => (await realpath(path).catch(() => undefined)) === path;

export const isRealFolder = async (path: string) => (await isReal(path)) && (await lstat(path)).isDirectory();

/** Undefined unless it is a readable, regular file that is reached through no symbolic link. A named pipe does not block it. */
export async function openPlain(path: string) {
  if (!(await isReal(path)) || !(await lstat(path)).isFile()) return undefined;
  return open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(() => undefined);
}

export async function readPlain(path: string): Promise<string | undefined> {
  const file = await openPlain(path);
  try {
    return file && (await file.stat()).size <= MOST_BYTES ? await file.readFile('utf8') : undefined;
  } finally {
    await file?.close();
  }
}

/** Replaces the file in one step, and never writes through a link that stands in its place. */
export async function writePlain(path: string, text: string, { flush = false } = {}): Promise<void> {
  // Git takes no name that ends like this for a ref.
  const draft = `${path}.parallax.lock`;
  await mkdir(dirname(path), { recursive: true });
  await remove(draft);
  await writeFile(draft, text, { flag: 'wx', flush });
  if ((await lstat(path).catch(() => undefined))?.isDirectory()) await remove(path);
  await rename(draft, path);
}

/** Everything below the folder, each folder before what it holds. No symbolic link is followed. */
export async function* entriesBelow(folder: string): AsyncGenerator<{ path: string; entry: Dirent }> {
  if (!(await isRealFolder(folder))) return;
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    yield { path, entry };
    if (entry.isDirectory()) yield* entriesBelow(path);
  }
}

/** Where the `.git` of a nested repository leads, if that is a real folder within one of `roots`. */
export async function gitFolderOf(folder: string, roots: string[]): Promise<string | undefined> {
  const pointer = /^gitdir: (.+)/.exec((await readPlain(join(folder, '.git'))) ?? '')?.[1];
  const path = resolve(folder, pointer ?? '.git');
  return roots.some((root) => isWithin(path, root)) && (await isRealFolder(path)) ? path : undefined;
}

export const digestOf = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

export async function digestOfStream(stream: Readable): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of stream) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** The digest of a file's content, or of a link's target. Any other path gives an empty text. */
export async function digestOfFile(path: string): Promise<string> {
  const file = await openPlain(path);
  return file ? digestOfStream(file.createReadStream()) : readlink(path).then(digestOf, () => '');
}

/** Undefined when the file is missing or has another form. Only for files that no agent can write. */
export const readJson = <Value>(path: string, schema: z.ZodType<Value>): Promise<Value | undefined> =>
  readFile(path, 'utf8')
    .then((text) => schema.parse(JSON.parse(text)))
    .catch(() => undefined);
