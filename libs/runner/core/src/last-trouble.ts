import type { Logger } from '#platform/config';

/** Remembers the last warning or error that went through its `logger`, whatever the log's level. */
export class LastTrouble {
  readonly logger: Logger;
  /** With its time, since it may be long past. */
  text?: string;

  constructor(parent: Logger) {
    this.logger = parent.child({});
    for (const level of ['warn', 'error'] as const) {
      const log: (...parts: unknown[]) => void = this.logger[level].bind(this.logger);
      this.logger[level] = (...parts: unknown[]) => {
        this.text = `${new Date().toISOString()} ${String(parts.at(-1))}`;
        log(...parts);
      };
    }
  }
}
