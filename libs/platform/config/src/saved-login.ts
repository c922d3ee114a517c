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

/** The session that `parallax login` opened. It has a file of its own, so it never replaces the only admin key. */
export type PersonalLogin = RunnerLogin;

const CLIENT = 'client.json';
const RUNNER = 'runner.json';
const PERSONAL = 'session.json';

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

function forget(dataDir: string, name: string): void {
  if (!existsSync(join(dataDir, name))) return;
  rmSync(join(dataDir, name));
  syncFolderSync(dataDir);
}

export const readLogin = (dataDir: string) =>
  read(join(dataDir, CLIENT), loginSchema, 'set PARALLAX_API_KEY or run "org recover"');

export const saveLogin = (dataDir: string, login: SavedLogin) => save(dataDir, CLIENT, login);

export const readRunnerLogin = (dataDir: string) => read(join(dataDir, RUNNER), runnerLoginSchema, 'run "init" again');

export const saveRunnerLogin = (dataDir: string, login: RunnerLogin) => save(dataDir, RUNNER, login);

export const forgetRunnerLogin = (dataDir: string) => forget(dataDir, RUNNER);

export const readPersonalLogin = (dataDir: string) =>
  read(join(dataDir, PERSONAL), runnerLoginSchema, 'run "login" again');

export const savePersonalLogin = (dataDir: string, login: PersonalLogin) => save(dataDir, PERSONAL, login);

export const forgetPersonalLogin = (dataDir: string) => forget(dataDir, PERSONAL);
