import { existsSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import {
  dataDirOf,
  envFilePath,
  makeFolder,
  readEnvironment,
  readSavedVariables,
  readSettings,
  replaceFileSync,
  saveRunnerLogin,
  saveVariables,
  SetupError,
} from '#platform/config';
import { Output } from '../client/output.js';
import { commandLineFor } from '../invocation.js';
import {
  assertSameStorage,
  checkLaunch,
  isRunnersServerAway,
  variablesFromShell,
  variablesToResume,
} from '../lifecycle/launch.js';
import { findRunnerLogin } from '../lifecycle/mode.js';
import { runningProcesses } from '../lifecycle/process-records.js';
import { launchFrom, modesConflict, startService, type LaunchOptions } from '../lifecycle/start.js';
import { assertOursToStop, stopProcesses } from '../lifecycle/stop.js';
import { defineService } from './definition.js';
import { findService, managersFor } from './installed-service.js';
import type { ServiceManager } from './service-manager.js';

const PROTECTED = ['Desktop', 'Documents', 'Downloads', 'Library/Mobile Documents', 'Library/CloudStorage'];

/** The path is put in lower case, since a Mac's disk usually ignores case. */
function canonical(path: string): string {
  try {
    return realpathSync(path).toLowerCase() + sep;
  } catch {
    return resolve(path).toLowerCase() + sep;
  }
}

/** macOS lets a terminal into these folders, so preflight passes, and then denies them to a launch agent. */
function protectedFolderWarning(paths: string[], node: string): string | undefined {
  const folders = PROTECTED.map((name) => canonical(join(homedir(), name)));
  const denied = [...new Set(paths)].filter((path) => folders.some((folder) => canonical(path).startsWith(folder)));
  if (!denied.length) return undefined;
  return (
    `Warning: macOS keeps a launch agent out of Desktop, Documents, Downloads and cloud drives, so runs may be denied ${denied.join(', ')}. ` +
    `Move that elsewhere, such as to ~/code, or give ${node} Full Disk Access in System Settings.`
  );
}

export interface InstallOptions extends LaunchOptions {
  manager?: ServiceManager['name'];
  print?: boolean;
}

/** A service sees nothing of this shell, so what only the shell has goes where the service looks. */
function saveForService(out: Output, dataDir: string, variables: Record<string, string>): void {
  const saved = readSavedVariables(dataDir);
  // The API URL and key are left out: a runner's have a file of their own, and a person's are for the client verbs.
  const needed = Object.entries(variables).filter(([name]) => !saved[name] && !/^PARALLAX_API_(URL|KEY)$/.test(name));
  const differing = Object.keys(variables).filter((name) => saved[name] && saved[name] !== variables[name]);
  if (differing.length)
    out.note(`The service keeps what ${envFilePath(dataDir)} says, not this shell's: ${differing.join(', ')}`);
  if (!needed.length) return;
  saveVariables(dataDir, Object.fromEntries(needed));
  out.note(`Saved for the service in ${envFilePath(dataDir)}: ${needed.map(([name]) => name).join(', ')}`);
}

export async function install(options: InstallOptions): Promise<void> {
  const out = new Output();
  const dataDir = dataDirOf();
  const earlier = findService(dataDir);
  const records = runningProcesses(dataDir);
  const present = earlier?.launch ?? records.find(({ mode }) => mode === (options.mode ?? mode));
  const launch = launchFrom(readSettings(readEnvironment()), options, present);
  const replaced = records.filter((record) => record.owner === 'service' || modesConflict(record.mode, launch.mode));
  replaced.forEach(assertOursToStop);
  if (earlier && launch.mode !== 'runner') assertSameStorage(dataDir, []);
  const own = replaced.reduce(
    (variables, record) => ({ ...variablesToResume(dataDir, record), ...variables }),
    process.env,
  );
  const environment = readEnvironment(own);
  const settings = readSettings(environment);
  const { file, agents, repositories } = await checkLaunch(settings, launch, environment);

  const name = options.manager ?? earlier?.manager.name ?? (process.platform === 'darwin' ? 'launchd' : 'systemd');
  const manager = managersFor(dataDir)[name];
  const lastCwd = [earlier?.cwd, replaced[0]?.cwd].find((cwd) => cwd && cwd !== dataDir && existsSync(cwd));
  const definition = defineService(dataDir, launch, agents, lastCwd);
  const text = manager.render(definition);
  if (name === 'launchd') {
    const [node = '', program = ''] = definition.command;
    const workingFolders = (agents ?? []).flatMap((agent) =>
      'cwd' in agent && agent.cwd ? resolve(definition.cwd, agent.cwd) : [],
    );
    const clones = (repositories ?? []).map(({ path }) => path);
    const paths = [program, dataDir, definition.cwd, launch.config ?? dataDir, ...workingFolders, ...clones];
    const warning = protectedFolderWarning(paths, node);
    if (warning) out.note(warning);
  }
  if (options.print) return out.result(text, () => text);
  if (earlier && earlier.manager.name !== name) {
    const commandLine = commandLineFor(dataDir);
    throw new SetupError(`It is installed under ${earlier.manager.name}. First: ${commandLine('runner uninstall')}`);
  }
  if (launch.mode === 'runner') await isRunnersServerAway(settings);

  makeFolder(dirname(manager.file));
  replaceFileSync(manager.file, text, 0o644);
  // The service is enabled before anything is stopped, so a broken service manager leaves the old process running.
  await manager.enable().catch((error: unknown) => {
    if (!earlier) rmSync(manager.file);
    throw error;
  });
  if (launch.mode === 'runner') saveRunnerLogin(dataDir, findRunnerLogin(settings));
  saveForService(out, dataDir, variablesFromShell(file, own));
  out.result({}, () => `Installed ${manager.file}.`);
  await stopProcesses(out, dataDir, replaced, earlier);
  await startService(out, dataDir, findService(dataDir)!);
  const advice = manager.advice();
  if (advice) out.note(advice);
}

export async function uninstall(): Promise<void> {
  const out = new Output();
  const dataDir = dataDirOf();
  const service = findService(dataDir);
  if (!service) return out.result({}, () => `No service is installed for ${dataDir}.`);
  const { manager } = service;
  await stopProcesses(
    out,
    dataDir,
    runningProcesses(dataDir).filter(({ owner }) => owner === 'service'),
    service,
  );
  await manager.disable(() => rmSync(manager.file));
  out.result({}, () => `Removed ${manager.file}. The config and data in ${dataDir} stay.`);
}
