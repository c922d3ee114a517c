import { spawn } from 'node:child_process';
import { closeSync, statfsSync } from 'node:fs';
import { readEnvironment, readLogin, readSettings, SetupError, type Settings } from '#platform/config';
import { Output } from '../client/output.js';
import { commandLineFor, typedPath } from '../invocation.js';
import { assertRunnable, findService, type Service } from '../service/installed-service.js';
import { indented } from '../words.js';
import { argumentsOf, BIN, isRunnersServerAway, type Launch } from './launch.js';
import { logPath, logSize, logTail, openLog } from './log-file.js';
import { defaultMode, type Mode } from './mode.js';
import { describeProcess, runningProcesses, type ProcessRecord } from './process-records.js';
import { waitFor } from './timing.js';

/** A first start makes a database, and an upgrade migrates one. */
const HEALTHY_WITHIN_SECONDS = 180;
const LOG_LINES_SHOWN = 30;

export interface LaunchOptions {
  mode?: Mode;
  config?: string;
}

/** Takes the mode and config from the flags, or else from what is installed or running, or else the default. */
export const launchFrom = (settings: Settings, { mode, config }: LaunchOptions, present?: Launch): Launch => ({
  mode: mode ?? present?.mode ?? defaultMode(settings),
  config: config ? typedPath(config) : present?.config,
});

/** What is installed or running in the data folder. */
export const currentLaunch = (dataDir: string): Launch | undefined =>
  findService(dataDir)?.launch ?? runningProcesses(dataDir)[0];

/** Whether two modes cannot share a data folder. An all-in-one holds the locks of both other modes. */
export const modesConflict = (a: Mode, b: Mode) => a === b || [a, b].includes('all-in-one');

interface Started {
  is: (record: ProcessRecord) => boolean;
  /** Says how the process ended, if it has. */
  exitReason: () => string | undefined | Promise<string | undefined>;
}

async function startAndWait(out: Output, settings: Settings, mode: Mode, begin: () => Started | Promise<Started>) {
  const { dataDir } = settings;
  const isServerAway = mode === 'runner' && (await isRunnersServerAway(settings));
  const earlierKey = settings.adminKey ?? readLogin(dataDir)?.apiKey;
  const logStart = logSize(dataDir);
  const started = await begin();
  const isUp = ({ phase }: ProcessRecord) => phase === 'ready' || (phase === 'connecting' && isServerAway);
  const outcome = await waitFor(
    HEALTHY_WITHIN_SECONDS,
    async () => runningProcesses(dataDir).filter(started.is).find(isUp) ?? (await started.exitReason()),
  );
  const said = indented(logTail(dataDir, LOG_LINES_SHOWN, logStart));
  if (typeof outcome !== 'object') {
    const what = outcome
      ? `did not start (${outcome})`
      : `is not healthy after ${HEALTHY_WITHIN_SECONDS} s, and is still trying`;
    const logged = said ? `From ${logPath(dataDir)}:\n${said}` : 'It logged nothing.';
    // The log is on the same disk, so it cannot report that the disk is full.
    const disk = statfsSync(dataDir).bavail === 0 ? ` The disk of ${dataDir} is full.` : '';
    throw new SetupError(`Parallax ${what}.${disk} ${logged}`);
  }

  const { apiKey } = readLogin(dataDir) ?? {};
  const isNewKey = mode !== 'runner' && !settings.adminKey && apiKey !== earlierKey;
  const commandLine = commandLineFor(dataDir);
  out.entry(outcome, () =>
    [
      `Started the ${describeProcess(outcome)}, ${mode === 'runner' ? 'for' : 'at'} ${outcome.url}.`,
      out.fields({ Log: logPath(dataDir), Check: commandLine('preflight'), Stop: commandLine('stop') }),
      ...(isNewKey ? [`\nYour admin key, which is saved for the command line:\n\n  ${apiKey}`] : []),
    ].join('\n'),
  );
  if (outcome.phase === 'connecting') out.note(`Warning: ${outcome.url} does not answer. The runner keeps trying.`);
}

export function startDetached(out: Output, launch: Launch, cwd = typedPath('.'), own = process.env): Promise<void> {
  const settings = readSettings(readEnvironment(own));
  return startAndWait(out, settings, launch.mode, () => {
    const log = openLog(settings.dataDir);
    // XPC_SERVICE_NAME is unset, or a process that launchd adopts would take itself for a launchd job.
    const env = { ...own, PARALLAX_DATA_DIR: settings.dataDir, XPC_SERVICE_NAME: undefined };
    const child = spawn(process.execPath, [BIN, ...argumentsOf(launch)], {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    child.unref();
    let exitReason: string | undefined;
    child.on('error', (error) => (exitReason = error.message));
    child.on('exit', (code, signal) => (exitReason = signal ?? `exit code ${code}`));
    return { is: ({ pid }) => pid === child.pid, exitReason: () => exitReason };
  });
}

/** What the service will see: the data folder's variables, and nothing of this shell. */
export const environmentOfService = (dataDir: string) => readEnvironment({ PARALLAX_DATA_DIR: dataDir });

export function startService(out: Output, dataDir: string, service: Service): Promise<void> {
  const { manager, launch } = service;
  assertRunnable(service);
  return startAndWait(out, readSettings(environmentOfService(dataDir)), launch.mode, async () => {
    // The log is created here, since one that the service manager created would be readable by everyone.
    closeSync(openLog(dataDir));
    await manager.start();
    return {
      is: ({ owner }) => owner === 'service',
      exitReason: async () => {
        const { hasFailed, detail } = await manager.state();
        return hasFailed ? `${manager.name} says "${detail}", and keeps trying` : undefined;
      },
    };
  });
}

async function serveInForeground({ mode, config }: Launch): Promise<void> {
  if (mode === 'runner') return (await import('../serve/runner.js')).runner({ config });
  if (mode === 'server') return (await import('../serve/server.js')).server({ config });
  return (await import('../serve/up.js')).up({ config });
}

export async function start(options: LaunchOptions & { foreground?: boolean }): Promise<void> {
  const settings = readSettings(readEnvironment());
  const { dataDir } = settings;
  if (options.foreground) return serveInForeground(launchFrom(settings, options));

  const out = new Output();
  const service = findService(dataDir);
  const launch = launchFrom(settings, options, service?.launch);
  const differs = ({ mode, config }: Launch) =>
    (options.mode !== undefined && launch.mode !== mode) || (options.config !== undefined && launch.config !== config);
  const commandLine = commandLineFor(dataDir);
  const conflicting = () => runningProcesses(dataDir).find(({ mode }) => modesConflict(mode, launch.mode));
  await waitFor(HEALTHY_WITHIN_SECONDS, () => conflicting()?.phase !== 'starting');
  const running = conflicting();
  if (running?.phase === 'starting')
    throw new SetupError(`The ${describeProcess(running)} is stuck in its start. See its log.`);
  if (running) {
    const text = `The ${describeProcess(running)} is already running`;
    if (differs(running)) throw new SetupError(`${text}, with other options. First: ${commandLine('stop')}`);
    return out.entry(running, () => `${text}.`);
  }
  if (!service || !modesConflict(service.launch.mode, launch.mode)) return startDetached(out, launch);
  if (differs(service.launch)) {
    throw new SetupError(`The installed service has other options. Give yours to: ${commandLine('runner install')}`);
  }
  return startService(out, dataDir, service);
}
