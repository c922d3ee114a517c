import type { Response } from 'express';

/** An answer in Hermes' usual error shape. Thrown by a route, sent by the error handler. */
export class HermesError extends Error {
  constructor(
    readonly status: number,
    readonly code: string | null,
    message = code ?? '',
    readonly type = 'invalid_request_error',
  ) {
    super(message);
  }
}

export function runNotFound(id: string): HermesError {
  return new HermesError(404, 'run_not_found', `Run not found: ${id}`);
}

export function toAsciiJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function sendJson(response: Response, body: unknown, status = 200): void {
  response.status(status).type('json').end(toAsciiJson(body));
}

export function unixSeconds(milliseconds = Date.now()): number {
  return milliseconds / 1000;
}

export function hexId(): string {
  return crypto.randomUUID().replaceAll('-', '');
}
