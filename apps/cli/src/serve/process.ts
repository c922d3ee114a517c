import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import {
  ConfigFile,
  createLogger,
  defaultConfigPath,
  readSettings,
  secretsIn,
  type Logger,
  type Settings,
} from '#config';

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

/** A file that was named must exist. The default one need not. */
export function readConfigFile(settings: Settings, named: string | undefined): ConfigFile | undefined {
  // npm runs a script in the package's folder, and says where the person really stood.
  const startedIn = process.env.npm_package_name === 'parallax' ? process.env.INIT_CWD : undefined;
  const path = named ? resolve(startedIn ?? '.', named) : defaultConfigPath(settings);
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
