// Whatever these functions have written when they return survives a power cut. They never hide a failure to sync.
import * as fs from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

const codeOf = (error: unknown) => (Object(error) as { code?: string }).code ?? '';

/** Some file systems have no way to sync a folder, and say so with these codes. */
function rethrowUnlessUnsupported(error: unknown): void {
  if (!['EINVAL', 'ENOTSUP'].includes(codeOf(error))) throw error;
}

/** Whether the system, or Postgres, refused a write for lack of room. */
export const isDiskFull = (error: unknown) => ['ENOSPC', 'EDQUOT', '53100'].includes(codeOf(error));

/** Writes the folder's entries to the disk. Syncing a file in the folder does not do that. */
export function syncFolderSync(folder: string): void {
  const descriptor = fs.openSync(folder, 'r');
  try {
    fs.fsyncSync(descriptor);
  } catch (error) {
    rethrowUnlessUnsupported(error);
  } finally {
    fs.closeSync(descriptor);
  }
}

export async function syncFile(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}

export const syncFolder = (folder: string) => syncFile(folder).catch(rethrowUnlessUnsupported);

/** Makes a private folder. Its parents are synced even if it exists, since its maker may not have synced them. */
export function makeFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (let child = fs.realpathSync(folder); child !== dirname(child); child = dirname(child)) {
    const parent = dirname(child);
    if (fs.statSync(parent).dev !== fs.statSync(child).dev || !isOurs(parent)) return;
    syncFolderSync(parent);
  }
}

/** We cannot have made anything in a folder that we may not change. */
function isOurs(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.R_OK | fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

const draftOf = (file: string) => `${file}.${process.pid}`;

/** Replaces the file whole or not at all. A link is followed, and without `mode` a file keeps the one that it has. */
export function replaceFileSync(path: string, text: string, mode?: number): void {
  const earlier = fs.statSync(path, { throwIfNoEntry: false });
  const file = earlier ? fs.realpathSync(path) : path;
  const draft = draftOf(file);
  try {
    const descriptor = fs.openSync(draft, 'w', 0o600);
    try {
      fs.writeFileSync(descriptor, text);
      fs.fchmodSync(descriptor, mode ?? earlier?.mode ?? 0o600);
      // A file that root rewrites must stay readable to the user whose it is.
      if (earlier && process.getuid?.() === 0) fs.fchownSync(descriptor, earlier.uid, earlier.gid);
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  syncFolderSync(dirname(file));
}

/** Replaces a private file of our own whole or not at all, without blocking. Calls for one file must not overlap. */
export async function replaceFile(file: string, text: string): Promise<void> {
  const draft = draftOf(file);
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  await syncFolder(dirname(file));
}
