import { hkdfSync, randomBytes } from 'node:crypto';
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder, syncFolderSync } from './durable-files.js';
import { SetupError } from './errors.js';
import type { Settings } from './settings.js';

export type KeySettings = Pick<Settings, 'secretKey' | 'dataDir'>;

export const secretKeyPath = (dataDir: string) => join(dataDir, 'secret.key');

export function lostSecretKey(dataDir: string, state: 'empty' | 'missing'): SetupError {
  const file = secretKeyPath(dataDir);
  return new SetupError(
    `The secret key ${file} is ${state}, and the tokens and URLs in the database cannot be read without it.\n` +
      'Put your copy of the file back, or set PARALLAX_SECRET_KEY to its text.\n' +
      `If it is lost for good, make a new one with: (umask 077; openssl rand -hex 32 > "${file}")\n` +
      'Then save again each token, Slack URL and webhook that the config file does not hold.',
  );
}

/** Returns undefined until a server has made the key. */
export function findSecretKey({ secretKey, dataDir }: KeySettings): string | undefined {
  const file = secretKeyPath(dataDir);
  if (secretKey !== undefined || !existsSync(file)) return secretKey;
  const key = readFileSync(file, 'utf8').trim();
  // Some file systems leave zero bytes in place of what they lost.
  if (!key.replaceAll('\0', '')) throw lostSecretKey(dataDir, 'empty');
  return key;
}

/** Does nothing if the file exists. */
export function makeSecretKey(dataDir: string): void {
  const file = secretKeyPath(dataDir);
  makeFolder(dataDir);
  const draft = `${file}.${process.pid}`;
  try {
    writeFileSync(draft, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600, flush: true });
    // A link appears whole and never replaces, so servers that start together end up with one key.
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  syncFolderSync(dataDir);
}

/** Derives a key for one purpose. The result is repeatable, and reveals nothing of the secret key. */
export const deriveFrom = (secretKey: string, purpose: string, length: number) =>
  Buffer.from(hkdfSync('sha256', secretKey, 'parallax', purpose, length));
