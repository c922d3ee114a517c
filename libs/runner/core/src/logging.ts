import type { Logger } from '#platform/config';

/** Logs a problem when it begins, changes and ends, and not at every try. */
export class OutageLog {
  private kind?: string;

  constructor(
    private readonly logger: Logger,
    private readonly recovery: string,
  ) {}

  note(kind: string, message: string, fields: object = {}): void {
    if (this.kind !== kind) this.logger.warn(fields, message);
    this.kind = kind;
  }

  end(): void {
    if (this.kind !== undefined) this.logger.info(this.recovery);
    this.kind = undefined;
  }
}

/** Remembers the last warning or error that went through its `logger`, whatever the log's level. */
export class LastWarning {
  readonly logger: Logger;
  /** The text begins with its time, since it may be long past. */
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
