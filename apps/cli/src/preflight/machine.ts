import {
  defaultConfigPath,
  envFilePath,
  readEnvironment,
  readSettings,
  secretsInConfig,
  SetupError,
} from '#platform/config';
import { findHermesProfiles, hermesHome } from '../finders/hermes-install.js';
import { dataDirVariable, spellWith } from '../invocation.js';
import { readSections } from '../lifecycle/launch.js';
import { runningProcesses } from '../lifecycle/process-records.js';
import { launchFrom, presentLaunch, type LaunchOptions } from '../lifecycle/start.js';
import { isolationFor } from '../serve/isolation.js';
import { readConfigFile } from '../serve/process.js';
import { failed, passed, warning, type Finding, type Machine } from './check.js';

/** Reads what a start would, with the mode and file of whatever is running or installed. Throws for bad settings. */
export async function inspectMachine(options: LaunchOptions & { hermesHome?: string }) {
  const environment = readEnvironment();
  const settings = readSettings(environment);
  const { dataDir } = settings;
  const spell = spellWith(dataDirVariable(dataDir));
  const processes = runningProcesses(dataDir);
  const { mode, config } = launchFrom(settings, options, presentLaunch(dataDir));

  const findings: Finding[] = [];
  /** A bad section costs only its own checks. */
  async function attempt<T>(read: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      for (const problem of error.message.split('\n')) {
        findings.push(failed('config', problem, `Edit the file. A variable can be set in ${envFilePath(dataDir)}.`));
      }
      return undefined;
    }
  }
  const file = await attempt(() => readConfigFile(settings, config, environment));
  const runner = file && mode !== 'server' ? await attempt(() => readSections(file, 'runner')) : undefined;
  const server = file && mode !== 'runner' ? (await attempt(() => readSections(file, 'server')))?.server : undefined;
  if (!findings.length) {
    const missing = mode === 'runner' ? failed : warning;
    findings.push(
      file
        ? passed('config', `${file.path}, for the ${mode}`)
        : missing('config', `There is no ${defaultConfigPath(settings)}.`, `Run: ${spell('init')}`),
    );
  }

  const hermesProfiles = findHermesProfiles(hermesHome(options.hermesHome, environment));
  const isolation = isolationFor(settings, file?.path);
  isolation.hide((runner?.repositories ?? []).map(({ path }) => path));
  const machine: Machine = {
    mode,
    settings,
    spell,
    isolation,
    secrets: file && runner ? secretsInConfig(file) : [],
    processes,
    agents: runner?.agents,
    repositories: runner?.repositories,
    beads: runner?.beads,
    projects: server?.projects,
    routes: server?.routes,
    workflows: server?.workflows,
    hermesProfiles,
  };
  return { machine, findings };
}
