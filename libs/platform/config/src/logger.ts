import { pino, type DestinationStream, type Logger } from 'pino';
import { prettyFactory } from 'pino-pretty';
import { maskSecrets, printable } from '#rules';

export type { Logger };

export interface LogOptions {
  level?: string;
  format?: 'text' | 'json';
  /** It is read for every line, so a secret that is added later is masked too. */
  secrets?: Iterable<string>;
  /** Standard output by default. */
  output?: DestinationStream;
}

/** Lines that cannot be written are kept up to this size, and written once they can be. */
const BACKLOG_BYTES = 8 * 1024 * 1024;

function standardOutput(): DestinationStream {
  // A full disk must not end the process, and the error could only be reported in this same log.
  return pino.destination({ sync: true, maxLength: BACKLOG_BYTES }).on('error', () => undefined);
}

export function createLogger({
  level = 'info',
  format = 'text',
  secrets = [],
  output = standardOutput(),
}: LogOptions = {}): Logger {
  const asText = prettyFactory({
    translateTime: 'SYS:HH:MM:ss',
    hideObject: true,
    messageFormat: (entry, key) => printable(String(entry[key])),
  });
  const destination = format === 'json' ? output : { write: (line: string) => output.write(asText(line)) };
  const streamWrite = (line: string) => maskSecrets(line, secrets);
  return pino({ level, base: null, timestamp: pino.stdTimeFunctions.isoTime, hooks: { streamWrite } }, destination);
}
