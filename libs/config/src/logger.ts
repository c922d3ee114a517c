import { pino, type Logger } from 'pino';
import pretty from 'pino-pretty';
import { maskSecrets, printable } from '#rules';

export type { Logger };

export interface LogOptions {
  level?: string;
  format?: 'text' | 'json';
  /** Read at every line, so a secret added later is masked too. */
  secrets?: Iterable<string>;
}

export function createLogger({ level = 'info', format = 'text', secrets = [] }: LogOptions = {}): Logger {
  const destination =
    format === 'json'
      ? pino.destination({ sync: true })
      : pretty({
          sync: true,
          translateTime: 'SYS:HH:MM:ss',
          hideObject: true,
          messageFormat: (entry, key) => printable(String(entry[key])),
        });
  const asInJson = (secret: string) => JSON.stringify(secret).slice(1, -1);
  const streamWrite = (line: string) => maskSecrets(line, Array.from(secrets, asInJson));
  return pino({ level, base: null, timestamp: pino.stdTimeFunctions.isoTime, hooks: { streamWrite } }, destination);
}
