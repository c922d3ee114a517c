import type { Logger } from '#platform/config';

/** Logs a trouble when it begins, changes and ends, rather than at every try. */
export class Outage {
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
