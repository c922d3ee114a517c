/**
 * - `limited`: nothing was done; wait until `notBefore`.
 * - `transient`: it may or may not have been done; try again, but not before `notBefore`.
 * - `permanent`: trying again cannot help until a person changes something.
 */
export type FailureKind = 'limited' | 'transient' | 'permanent';

export class TrackerError extends Error {
  readonly status: number | undefined;
  readonly notBefore: Date | undefined;

  constructor(
    readonly kind: FailureKind,
    message: string,
    { status, notBefore }: { status?: number | undefined; notBefore?: Date | undefined } = {},
  ) {
    super(message);
    this.status = status;
    this.notBefore = notBefore;
  }
}

/** The item certainly no longer exists, so there is nothing left to write to. */
export class ItemGone extends TrackerError {
  constructor(message: string) {
    super('permanent', message);
  }
}

export function rateLimited(until: Date): TrackerError {
  return new TrackerError('limited', `The tracker's rate limit holds until ${until.toISOString()}.`, {
    notBefore: until,
  });
}

/** For `.catch()`: these statuses give undefined, and anything else is thrown on. */
export function ignoreStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof TrackerError && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  };
}
