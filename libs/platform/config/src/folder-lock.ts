import { closeSync, ftruncateSync, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { SetupError } from './errors.js';

/**
 * Takes `<folder>/<name>.lock` for this process, and returns the function that releases it.
 * The kernel holds the lock and drops it when the process dies, so the file left by `kill -9` stops nobody.
 */
export function lockFolder(folder: string, name: string): () => void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = join(folder, `${name}.lock`);
  const descriptor = openSync(file, 'a+', 0o600);
  if (!tryLock(descriptor)) {
    closeSync(descriptor);
    const holder = readFileSync(file, 'utf8').trim() || 'unknown';
    throw new SetupError(
      `The data folder ${folder} is already in use: another Parallax process (pid ${holder}) holds its ${name} lock. ` +
        'Stop that one, or set PARALLAX_DATA_DIR to another folder.',
    );
  }
  ftruncateSync(descriptor);
  writeSync(descriptor, `${process.pid}\n`);
  return () => closeSync(descriptor);
}

/** Whether a live process holds the lock. The check takes a shared lock, so two checks do not see each other. */
export function isFolderLocked(folder: string, name: string): boolean {
  let descriptor: number;
  try {
    descriptor = openSync(join(folder, `${name}.lock`), 'r');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return false;
    throw error;
  }
  try {
    return !tryLock(descriptor, { shared: true });
  } finally {
    closeSync(descriptor);
  }
}
