const CODES: Record<string, string> = {
  'invalid input': 'INPUT_ERROR',
  'graphql error': 'GRAPHQL_VALIDATION_FAILED',
};

/** An error that a resolver throws is sent inside a 200. `status` applies when a request is refused before it runs. */
export class LinearError extends Error {
  readonly extensions: Record<string, unknown>;
  readonly status: number;

  constructor(type: string, message: string, { status = 400, presentable = message } = {}) {
    super(message);
    this.status = status;
    const code = CODES[type] ?? type.toUpperCase().replaceAll(' ', '_');
    this.extensions = { type, code, userPresentableMessage: presentable };
  }

  toJSON(): object {
    return { message: this.message, extensions: this.extensions };
  }
}

export function invalidInput(message: string, presentable?: string): LinearError {
  return new LinearError('invalid input', message, { presentable });
}

/** Linear answers a failed look-up with an error, never with null. */
export function found<Entity>(type: string, entity: Entity | undefined): Entity {
  if (entity === undefined) throw invalidInput(`Entity not found: ${type}`, `Could not find referenced ${type}.`);
  return entity;
}
