import { Mutex } from 'async-mutex';
import type { Grace } from '#apps/runner';
import {
  defaultConfigPath,
  readEnvironment,
  readSettings,
  savedSecrets,
  SETTING_NAMES,
  SetupError,
  type ConfigFile,
} from '#platform/config';
import { maskSecrets, messageOf } from '#rules';
import { counted } from '#wording';
import { rememberNode } from '../interpreter.js';
import { typedPath } from '../invocation.js';
import { readSections, variablesFromShell } from '../lifecycle/launch.js';
import type { Mode } from '../lifecycle/mode.js';
import { publishRecord, type ProcessRecord } from '../lifecycle/process-records.js';
import { answerRequests, RELOAD_SIGNAL, type ReloadAnswer } from '../lifecycle/reload-requests.js';
import { GRACE_SECONDS } from '../lifecycle/timing.js';
import { SERVICE_MARK } from '../service/service-manager.js';
import { readConfigFile, stopOnSignal, type ProcessContext } from './process.js';

const NOUNS = { agents: 'agent', projects: 'project', routes: 'route', workflows: 'workflow' };

type Section = keyof typeof NOUNS;

const SERVER: Section[] = ['projects', 'routes', 'workflows'];

/** In each mode, the groups of sections that a reload must not empty unasked. */
const GROUPS: Record<Mode, Section[][]> = {
  'all-in-one': [['agents', ...SERVER], SERVER],
  server: [SERVER],
  runner: [['agents']],
};

/** Describes what `next` would remove if that is everything, as it is for an empty or half-saved file. */
function describeEmptying(mode: Mode, inForce: ConfigFile | undefined, next: ConfigFile): string | undefined {
  for (const group of GROUPS[mode]) {
    if (group.some((section) => next.entries(section).length)) continue;
    const lost = group.flatMap((section) => {
      const count = inForce?.entries(section).length;
      return count ? counted(count, NOUNS[section]) : [];
    });
    // A server that started without a file has kept what the last file made.
    if (!inForce) lost.push('whatever an earlier file made');
    if (lost.length) return `${next.path} has no ${group.join(', no ')}, so reloading it removes ${lost.join(', ')}.`;
  }
  return undefined;
}

/** Settings whose values may be written down, for a restart from another terminal. */
const PLAIN_SETTING =
  /^PARALLAX_(HOST|PORT|PUBLIC_URL|API_URL|ALLOW\w+|TRUSTED_PROXIES|RUNNER_NAME|LOG_\w+|\w+_SECONDS)$/;

export interface ManagedProcess {
  /** Puts the whole file in force, or throws and changes nothing. */
  reload(file: ConfigFile): Promise<{ holds: Record<string, unknown[]>; warnings: string[] }>;
  stop(grace: Grace): Promise<void>;
}

function ownerOfThisProcess(): ProcessRecord['owner'] {
  const { [SERVICE_MARK]: mark, SYSTEMD_EXEC_PID, XPC_SERVICE_NAME = '0' } = process.env;
  if (mark) return 'service';
  const isLaunchdJob = process.ppid === 1 && XPC_SERVICE_NAME !== '0';
  return SYSTEMD_EXEC_PID === String(process.pid) || isLaunchdJob ? 'other-service' : 'person';
}

function variablesOf(file: ConfigFile | undefined): ProcessRecord['variables'] {
  const entries = Object.entries(variablesFromShell(file));
  return Object.fromEntries(entries.map(([name, value]) => [name, PLAIN_SETTING.test(name) ? value : null]));
}

/** Lets `stop`, `restart` and `reload` find this process and act on it. Returns the function that reports its phase. */
export function manageProcess(
  { settings, logger, secrets }: ProcessContext,
  launched: { mode: Mode; named: string | undefined; file: ConfigFile | undefined },
  starting: Promise<ManagedProcess>,
): (progress: Pick<ProcessRecord, 'phase' | 'url'>) => void {
  const { dataDir } = settings;
  const config = launched.named && typedPath(launched.named);
  const startedWith = readEnvironment();
  // A stop waits for a reload that is under way, and never releases the mutex, so that no reload follows it.
  const mutex = new Mutex();
  // The caller reports a start that fails.
  starting.catch(() => {});

  let inForce = launched.file;

  async function reload(mayEmpty: boolean): Promise<ReloadAnswer> {
    try {
      const managed = await starting;
      const environment = readEnvironment();
      // A mistake here would otherwise show only at the next start, with nobody watching.
      readSettings(environment);
      for (const secret of savedSecrets(dataDir)) secrets.add(secret);
      const file = readConfigFile(settings, config, environment);
      if (!file) throw new SetupError(`There is no config file at ${defaultConfigPath(settings)}.`);
      const emptying = !mayEmpty && describeEmptying(launched.mode, inForce, file);
      if (emptying) {
        // An invalid file is reported as such, and the person is not asked to confirm it.
        await readSections(file, launched.mode);
        logger.warn(`Not reloaded: ${emptying} If that is meant, run "parallax reload --yes".`);
        return { ok: false, problems: [emptying], needsConsent: true };
      }
      const { holds, warnings } = await managed.reload(file);
      inForce = file;
      update({ variables: variablesOf(file) });
      const summary = `${file.path}: ${Object.entries(holds)
        .map(([noun, list]) => counted(list.length, noun))
        .join(', ')}`;
      logger.info(`Reloaded ${summary}`);
      const changed = SETTING_NAMES.filter((name) => environment[name] !== startedWith[name]);
      return {
        ok: true,
        summary,
        warnings: [...warnings, ...changed.map((name) => `${name} has changed, which takes a restart.`)],
      };
    } catch (error) {
      logger.error(`Not reloaded, so the last valid config stays in force: ${messageOf(error)}`);
      return { ok: false, problems: maskSecrets(messageOf(error), secrets).split('\n') };
    }
  }

  function announceGrace(): void {
    if (record.isWaitingForCommands) return;
    logger.info(`Waiting up to ${GRACE_SECONDS} s for running commands to finish. Press Ctrl-C again to end them now.`);
    try {
      update({ isWaitingForCommands: true });
    } catch (error) {
      logger.warn(`Cannot record that this process is waiting: ${messageOf(error)}`);
    }
  }

  // The handlers are set before the record appears, since either signal kills a process that does not handle it.
  stopOnSignal(logger, (over) =>
    mutex.acquire().then(async () => (await starting).stop({ over, onUse: announceGrace })),
  );
  process.on(RELOAD_SIGNAL, () => {
    mutex
      .runExclusive(() => answerRequests(dataDir, record.id, reload))
      .catch((error: unknown) => logger.error(`Cannot answer a reload: ${messageOf(error)}`));
  });
  const { record, update } = publishRecord(dataDir, {
    mode: launched.mode,
    config,
    cwd: process.cwd(),
    owner: ownerOfThisProcess(),
    variables: variablesOf(launched.file),
    startedAt: new Date().toISOString(),
    phase: 'starting',
  });
  rememberNode();
  return update;
}
