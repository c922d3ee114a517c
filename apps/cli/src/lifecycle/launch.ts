import type { RunnerConfig } from '#apps/runner';
import type { ServerConfig } from '#domain/server-config';
import {
  envFilePath,
  packagePath,
  readEnvironment,
  readSavedVariables,
  SETTING_NAMES,
  SetupError,
  type ConfigFile,
  type Settings,
} from '#platform/config';
import { checkRunnerKey } from '../client/server-probe.js';
import { readConfigFile } from '../serve/process.js';
import { findRunnerLogin, VERB_OF_MODE, type Mode } from './mode.js';
import { describeProcess, type ProcessRecord } from './process-records.js';

export const BIN = packagePath('dist/apps/cli/src/main.js');

export interface Launch {
  mode: Mode;
  /** An absolute path. Undefined means the default file in the data folder. */
  config: string | undefined;
}

export const argumentsOf = ({ mode, config }: Launch) => [VERB_OF_MODE[mode], ...(config ? ['--config', config] : [])];

/** Parses the sections that this mode reads, or throws one error with all their problems. */
export async function readSections(file: ConfigFile, mode: Mode) {
  const none = { ok: true, value: undefined } as const;
  const { runner, server } = file.check<{ runner: RunnerConfig | undefined; server: ServerConfig | undefined }>({
    runner: mode === 'server' ? none : (await import('#apps/runner')).parseRunnerConfig(file),
    server: mode === 'runner' ? none : (await import('#domain/server-config')).parseServerConfig(file),
  });
  return { agents: runner?.agents, repositories: runner?.repositories, beads: runner?.beads, server };
}

/** Throws whatever would make the start fail, so that a working process is not stopped in vain. */
export async function checkLaunch(settings: Settings, launch: Launch, environment: NodeJS.ProcessEnv) {
  if (launch.mode === 'runner') findRunnerLogin(settings);
  const file = readConfigFile(settings, launch.config, environment);
  return { file, ...(file && (await readSections(file, launch.mode))) };
}

/** Throws if the key is refused. A runner retries for ever, so its start would otherwise seem to have worked. */
export async function isRunnersServerAway(settings: Settings): Promise<boolean> {
  const verdict = await checkRunnerKey(findRunnerLogin(settings));
  if (verdict.kind === 'refused') throw new SetupError(`${verdict.problem} ${verdict.fix}`);
  return verdict.kind === 'away';
}

/** The settings, and the `${NAME}`s of the sections read so far, that this process has from its own environment. */
export function variablesFromShell(file: ConfigFile | undefined, own = process.env): Record<string, string> {
  const names = [...SETTING_NAMES, ...(file?.variablesRead ?? [])].filter((name) => name !== 'PARALLAX_DATA_DIR');
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = own[name]?.trim();
      return value ? [[name, value]] : [];
    }),
  );
}

const STORAGE = ['DATABASE_URL', 'REDIS_URL', 'PARALLAX_SECRET_KEY'];

/** Another program's `DATABASE_URL` in this shell must not move an install off its data. `had` names what it was started with. */
export function assertSameStorage(dataDir: string, had: readonly string[]): void {
  const saved = readSavedVariables(dataDir);
  const gained = STORAGE.filter((name) => {
    const value = process.env[name]?.trim();
    return value && value !== saved[name] && !had.includes(name);
  });
  if (!gained.length) return;
  throw new SetupError(
    `This shell sets ${gained.join(', ')}, which Parallax did not run with. Unset it here, or to change storage, put it in ${envFilePath(dataDir)}.`,
  );
}

/** Adds the old process's variables where nothing else sets them, so that it never restarts on an empty database. */
export function variablesToResume(dataDir: string, record: ProcessRecord): NodeJS.ProcessEnv {
  if (record.mode !== 'runner') assertSameStorage(dataDir, Object.keys(record.variables));
  const present = readEnvironment();
  const lacking = Object.entries(record.variables).filter(([name]) => !process.env[name]?.trim());
  const lost = lacking.filter(([name, value]) => value === null && !present[name]).map(([name]) => name);
  if (lost.length) {
    throw new SetupError(
      `The ${describeProcess(record)} was started with ${lost.join(', ')}. Set the same here, or in ${envFilePath(dataDir)}.`,
    );
  }
  const carried = lacking.filter(([name]) => !present[name]) as [string, string][];
  return { ...process.env, ...Object.fromEntries(carried) };
}
