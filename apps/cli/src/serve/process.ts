import { existsSync } from 'node:fs';
import {
  ConfigFile,
  createLogger,
  dataDirOf,
  defaultConfigPath,
  readEnvironment,
  readSettings,
  savedSecrets,
  secretsIn,
  type Logger,
  type Settings,
} from '#platform/config';
import { printable } from '#rules';
import { keepHeapSmall, spareHttpParser } from '../engine.js';
import { typedPath } from '../invocation.js';
import { keepLogBounded } from '../lifecycle/log-file.js';
import { EXIT_WITHIN_SECONDS, GRACE_SECONDS } from '../lifecycle/timing.js';
import { STOP_SIGNALS } from '../signals.js';

/** Ctrl-C under npm arrives twice: from the terminal, and passed on by npm. Signals this close count as one. */
const SAME_SIGNAL_MS = 1000;

export interface ProcessContext {
  settings: Settings;
  logger: Logger;
  /** These are masked in the log, and in all that a runner reports. */
  secrets: Set<string>;
}

export function prepareProcess(given?: Settings): ProcessContext {
  // This comes first, since a mistake in the settings is logged again at each of a service's attempts.
  keepLogBounded(given?.dataDir ?? dataDirOf());
  spareHttpParser();
  keepHeapSmall();
  const settings = given ?? readSettings(readEnvironment());
  const secrets = new Set([...secretsIn(settings), ...savedSecrets(settings.dataDir)]);
  return { settings, secrets, logger: createLogger({ ...settings.log, secrets }) };
}

/**
 * Prints for whoever started the process, unmasked and at any log level. In a JSON log it is one more entry, with
 * `fields` beside the text.
 */
export function printNotice({ log }: Settings, text: string, fields: object = {}): void {
  const entry = { level: 30, time: new Date().toISOString(), ...fields, msg: text.trim() };
  process.stdout.write(`${printable(log.format === 'json' ? JSON.stringify(entry) : text)}\n`);
}

/** A file that was named must exist. The default one need not. */
export function readConfigFile(
  settings: Settings,
  named: string | undefined,
  environment = readEnvironment(),
): ConfigFile | undefined {
  const path = named ? typedPath(named) : defaultConfigPath(settings);
  return named || existsSync(path) ? ConfigFile.read(path, environment) : undefined;
}

/** `stop` gets a signal that aborts when commands have had their time to finish, or at a second signal. */
export function stopOnSignal(logger: Logger, stop: (graceOver: AbortSignal) => Promise<void>): void {
  const grace = new AbortController();
  let stoppingSince: number | undefined;
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      if (stoppingSince !== undefined) {
        if (grace.signal.aborted || performance.now() - stoppingSince < SAME_SIGNAL_MS) return;
        logger.info('Stopping without further wait for commands');
        return grace.abort();
      }
      stoppingSince = performance.now();
      logger.info('Stopping');
      setTimeout(() => grace.abort(), GRACE_SECONDS * 1000);
      // Whatever this cuts off is picked up at the next start.
      setTimeout(() => process.exit(1), EXIT_WITHIN_SECONDS * 1000);
      stop(grace.signal).then(
        () => process.exit(0),
        (error: Error) => {
          logger.error(error.stack);
          process.exit(1);
        },
      );
    });
  }
}
