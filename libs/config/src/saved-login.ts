import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { SetupError } from './errors.js';

const loginSchema = z.object({ apiUrl: z.string(), apiKey: z.string().optional() });

/** Where the server of this data folder listens, and its admin key, for the client verbs. */
export type SavedLogin = z.output<typeof loginSchema>;

const fileIn = (dataDir: string) => join(dataDir, 'client.json');

export function readLogin(dataDir: string): SavedLogin | undefined {
  const file = fileIn(dataDir);
  if (!existsSync(file)) return undefined;
  try {
    return loginSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    throw new SetupError(`${file} is damaged. Delete it, and set PARALLAX_API_KEY or run "org recover".`);
  }
}

export function saveLogin(dataDir: string, login: SavedLogin): void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(fileIn(dataDir), `${JSON.stringify(login, null, 2)}\n`, { mode: 0o600 });
}
