import type { Request } from 'express';

export function rawBody(request: Request): Buffer {
  return Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
}

/** The body as JSON, or as text when it is not JSON. Undefined when there is none. */
export function parsedBody(request: Request): unknown {
  const text = rawBody(request).toString('utf8');
  if (text === '') return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A query parameter; the last one when it is repeated. */
export function queryValue(request: Request, name: string): string | undefined {
  const value = [request.query[name]].flat().at(-1);
  return typeof value === 'string' ? value : undefined;
}
