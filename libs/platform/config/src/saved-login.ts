import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { makeFolder, replaceFileSync, syncFolderSync } from './durable-files.js';
import { SetupError } from './errors.js';

const loginSchema = z.object({ apiUrl: z.string(), apiKey: z.string().optional() });
const runnerLoginSchema = loginSchema.required();

/** Where the server of this data folder listens, and its admin key, for the client verbs. */
export type SavedLogin = z.output<typeof loginSchema>;

/** The server that this data folder's runner works for, and its runner key. */
export type RunnerLogin = z.output<typeof runnerLoginSchema>;

const CLIENT = 'client.json';
const RUNNER = 'runner.json';

function read<Login>(file: string, schema: z.ZodType<Login>, remedy: string): Login | undefined {
  if (!existsSync(file)) return undefined;
  try {
    return schema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    throw new SetupError(`${file} is damaged. Delete it, and ${remedy}.`);
  }
}

function save(dataDir: string, name: string, login: SavedLogin): void {
  makeFolder(dataDir);
  replaceFileSync(join(dataDir, name), `${JSON.stringify(login, null, 2)}\n`, 0o600);
}

export const readLogin = (dataDir: string) =>
  read(join(dataDir, CLIENT), loginSchema, 'set PARALLAX_API_KEY or run "org recover"');

export const saveLogin = (dataDir: string, login: SavedLogin) => save(dataDir, CLIENT, login);

export const readRunnerLogin = (dataDir: string) => read(join(dataDir, RUNNER), runnerLoginSchema, 'run "init" again');

export const saveRunnerLogin = (dataDir: string, login: RunnerLogin) => save(dataDir, RUNNER, login);

export function forgetRunnerLogin(dataDir: string): void {
  if (!existsSync(join(dataDir, RUNNER))) return;
  rmSync(join(dataDir, RUNNER));
  syncFolderSync(dataDir);
}
