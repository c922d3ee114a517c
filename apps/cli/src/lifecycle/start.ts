import { spawn } from 'node:child_process';
import { closeSync, statfsSync } from 'node:fs';
import { readEnvironment, readLogin, readSettings, SetupError, type Settings } from '#platform/config';
import { Output } from '../client/output.js';
import { dataDirVariable, spellWith, typedPath } from '../invocation.js';
import { assertRunnable, findService, type Service } from '../service/installed-service.js';
import { indented } from '../words.js';
import { argumentsOf, BIN, isRunnersServerAway, type Launch } from './launch.js';
import { logPath, logSize, logTail, openLog } from './log-file.js';
import { defaultMode, type Mode } from './mode.js';
import { describeProcess, runningProcesses, type ProcessRecord } from './process-records.js';
import { waitFor } from './wait.js';

/** A first start makes a database, and an upgrade migrates one. */
const HEALTHY_WITHIN_SECONDS = 180;
const LINES_OF_CAUSE = 30;

export interface LaunchOptions {
  mode?: Mode;
  config?: string;
}

/** The flags first, then what is installed or running, then the default. */
export const launchFrom = (settings: Settings, { mode, config }: LaunchOptions, present?: Launch): Launch => ({
  mode: mode ?? present?.mode ?? defaultMode(settings),
  config: config ? typedPath(config) : present?.config,
});

/** What is installed or running in the data folder. */
export const presentLaunch = (dataDir: string): Launch | undefined =>
  findService(dataDir)?.launch ?? runningProcesses(dataDir)[0];

/** An all-in-one holds the locks of both the others. */
export const areRivals = (a: Mode, b: Mode) => a === b || [a, b].includes('all-in-one');

interface Started {
  is: (record: ProcessRecord) => boolean;
  /** How it ended, if it has. */
  death: () => string | undefined | Promise<string | undefined>;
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
    async () => runningProcesses(dataDir).filter(started.is).find(isUp) ?? (await started.death()),
  );
  const said = indented(logTail(dataDir, LINES_OF_CAUSE, logStart));
  if (typeof outcome !== 'object') {
    const what = outcome
      ? `did not start (${outcome})`
      : `is not healthy after ${HEALTHY_WITHIN_SECONDS} s, and is still trying`;
    const logged = said ? `From ${logPath(dataDir)}:\n${said}` : 'It logged nothing.';
    // The log is on that disk too, so it cannot say this.
    const disk = statfsSync(dataDir).bavail === 0 ? ` The disk of ${dataDir} is full.` : '';
    throw new SetupError(`Parallax ${what}.${disk} ${logged}`);
  }

  const { apiKey } = readLogin(dataDir) ?? {};
  const isNewKey = mode !== 'runner' && !settings.adminKey && apiKey !== earlierKey;
  const spell = spellWith(dataDirVariable(dataDir));
  out.entry(outcome, () =>
    [
      `Started the ${describeProcess(outcome)}, ${mode === 'runner' ? 'for' : 'at'} ${outcome.url}.`,
      out.fields({ Log: logPath(dataDir), Check: spell('preflight'), Stop: spell('stop') }),
      ...(isNewKey ? [`\nYour admin key, which is saved for the command line:\n\n  ${apiKey}`] : []),
    ].join('\n'),
  );
  if (outcome.phase === 'connecting') out.note(`Warning: ${outcome.url} does not answer. The runner keeps trying.`);
}

export function startDetached(out: Output, launch: Launch, cwd = typedPath('.'), own = process.env): Promise<void> {
  const settings = readSettings(readEnvironment(own));
  return startAndWait(out, settings, launch.mode, () => {
    const log = openLog(settings.dataDir);
    // Without the second, a process adopted by launchd would take the terminal's job for its own.
    const env = { ...own, PARALLAX_DATA_DIR: settings.dataDir, XPC_SERVICE_NAME: undefined };
    const child = spawn(process.execPath, [BIN, ...argumentsOf(launch)], {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    child.unref();
    let death: string | undefined;
    child.on('error', (error) => (death = error.message));
    child.on('exit', (code, signal) => (death = signal ?? `exit code ${code}`));
    return { is: ({ pid }) => pid === child.pid, death: () => death };
  });
}

/** What the service will see: the data folder's variables, and nothing of this shell. */
export const environmentOfService = (dataDir: string) => readEnvironment({ PARALLAX_DATA_DIR: dataDir });

export function startService(out: Output, dataDir: string, service: Service): Promise<void> {
  const { manager, launch } = service;
  assertRunnable(service);
  return startAndWait(out, readSettings(environmentOfService(dataDir)), launch.mode, async () => {
    // A log that the manager made would be readable by everyone.
    closeSync(openLog(dataDir));
    await manager.start();
    return {
      is: ({ owner }) => owner === 'service',
      death: async () => {
        const { hasFailed, detail } = await manager.state();
        return hasFailed ? `${manager.name} says "${detail}", and keeps trying` : undefined;
      },
    };
  });
}

async function runInForeground({ mode, config }: Launch): Promise<void> {
  if (mode === 'runner') return (await import('../serve/runner.js')).runner({ config });
  if (mode === 'server') return (await import('../serve/server.js')).server({ config });
  return (await import('../serve/up.js')).up({ config });
}

export async function start(options: LaunchOptions & { foreground?: boolean }): Promise<void> {
  const settings = readSettings(readEnvironment());
  const { dataDir } = settings;
  if (options.foreground) return runInForeground(launchFrom(settings, options));

  const out = new Output(false);
  const service = findService(dataDir);
  const launch = launchFrom(settings, options, service?.launch);
  const differs = ({ mode, config }: Launch) =>
    (options.mode !== undefined && launch.mode !== mode) || (options.config !== undefined && launch.config !== config);
  const spell = spellWith(dataDirVariable(dataDir));
  const rival = () => runningProcesses(dataDir).find(({ mode }) => areRivals(mode, launch.mode));
  await waitFor(HEALTHY_WITHIN_SECONDS, () => rival()?.phase !== 'starting');
  const running = rival();
  if (running?.phase === 'starting')
    throw new SetupError(`The ${describeProcess(running)} is stuck in its start. See its log.`);
  if (running) {
    const text = `The ${describeProcess(running)} is already running`;
    if (differs(running)) throw new SetupError(`${text}, with other options. First: ${spell('stop')}`);
    return out.entry(running, () => `${text}.`);
  }
  if (!service || !areRivals(service.launch.mode, launch.mode)) return startDetached(out, launch);
  if (differs(service.launch)) {
    throw new SetupError(`The installed service has other options. Give yours to: ${spell('runner install')}`);
  }
  return startService(out, dataDir, service);
}
