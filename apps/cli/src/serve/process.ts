import { existsSync } from 'node:fs';
import {
  ConfigFile,
  createLogger,
  defaultConfigPath,
  readSettings,
  secretsIn,
  type Logger,
  type Settings,
} from '#config';
import { printable } from '#rules';
import { typedPath } from '../invocation.js';

/** A write to a tracker that is under way gets this long. Whatever is cut off is picked up at the next start. */
const LONGEST_STOP_MS = 20_000;

export interface Surroundings {
  settings: Settings;
  logger: Logger;
  /** Masked in the log, and kept from agents. */
  secrets: Set<string>;
}

export function prepareProcess(settings = readSettings()): Surroundings {
  const secrets = new Set(secretsIn(settings));
  return { settings, secrets, logger: createLogger({ ...settings.log, secrets }) };
}

/**
 * Speaks to whoever started the process, at any log level and unmasked. In a JSON log it is one more entry, with
 * `fields` beside the text.
 */
export function tell({ log }: Settings, text: string, fields: object = {}): void {
  const entry = { level: 30, time: new Date().toISOString(), ...fields, msg: text.trim() };
  process.stdout.write(`${printable(log.format === 'json' ? JSON.stringify(entry) : text)}\n`);
}

/** A file that was named must exist. The default one need not. */
export function readConfigFile(settings: Settings, named: string | undefined): ConfigFile | undefined {
  const path = named ? typedPath(named) : defaultConfigPath(settings);
  return named || existsSync(path) ? ConfigFile.read(path) : undefined;
}

export function stopOnSignal(logger: Logger, stop: () => Promise<void>): void {
  let stopping = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      // Ctrl-C under npm arrives twice: from the terminal, and passed on by npm.
      if (stopping) return;
      stopping = true;
      logger.info('Stopping');
      setTimeout(() => process.exit(1), LONGEST_STOP_MS);
      stop().then(
        () => process.exit(0),
        (error: Error) => {
          logger.error(error.stack);
          process.exit(1);
        },
      );
    });
  }
}
