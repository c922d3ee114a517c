/**
 * - `limited`: nothing was done; wait until `notBefore`.
 * - `transient`: it may or may not have been done; try again, but not before `notBefore`.
 * - `permanent`: trying again cannot help until a person changes something.
 */
export type FailureKind = 'limited' | 'transient' | 'permanent';

interface Details {
  status?: number | undefined;
  notBefore?: Date | undefined;
  permission?: string | undefined;
}

export class TrackerError extends Error {
  readonly status: number | undefined;
  readonly notBefore: Date | undefined;
  /** The permission that the credential was refused for, as the tracker's settings name it. */
  readonly permission: string | undefined;

  constructor(
    readonly kind: FailureKind,
    message: string,
    { status, notBefore, permission }: Details = {},
  ) {
    super(message);
    this.status = status;
    this.notBefore = notBefore;
    this.permission = permission;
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
