import {
  defaultConfigPath,
  envFilePath,
  readEnvironment,
  readSettings,
  secretsInConfig,
  SetupError,
} from '#platform/config';
import { findHermesProfiles, hermesHome } from '../finders/hermes-install.js';
import { commandLineFor } from '../invocation.js';
import { readSections } from '../lifecycle/launch.js';
import { runningProcesses } from '../lifecycle/process-records.js';
import { currentLaunch, launchFrom, type LaunchOptions } from '../lifecycle/start.js';
import { isolationFor } from '../serve/isolation.js';
import { readConfigFile } from '../serve/process.js';
import { findService, problemsOf } from '../service/installed-service.js';
import { failed, passed, warning, type Check, type Finding, type Machine } from './check.js';

/** Reads what a start would, with the mode and file of whatever is running or installed. Throws for bad settings. */
export async function inspectMachine(options: LaunchOptions & { hermesHome?: string }) {
  const environment = readEnvironment();
  const settings = readSettings(environment);
  const { dataDir } = settings;
  const commandLine = commandLineFor(dataDir);
  const processes = runningProcesses(dataDir);
  const { mode, config } = launchFrom(settings, options, currentLaunch(dataDir));

  const findings: Finding[] = [];
  /** An invalid section becomes a finding, and only the checks that need it are skipped. */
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
        : missing('config', `There is no ${defaultConfigPath(settings)}.`, `Run: ${commandLine('init')}`),
    );
  }

  const hermesProfiles = findHermesProfiles(hermesHome(options.hermesHome, environment));
  const isolation = isolationFor(settings, file?.path);
  isolation.hide((runner?.repositories ?? []).map(({ path }) => path));
  const machine: Machine = {
    mode,
    settings,
    commandLine,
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

/** This Node's version was checked before any verb loaded, but the service may use another Node. */
export const checkNode: Check = ({ settings }) => {
  const own = passed('node', `${process.versions.node}, at ${process.execPath}`);
  const service = findService(settings.dataDir);
  if (!service) return [own];
  const failures = problemsOf(service).map((problem) => failed('service', problem, `Run: ${service.reinstall}`));
  if (failures.length) return [own, ...failures];
  return [own, passed('service', `Installed under ${service.manager.name}, on ${service.node}`)];
};
