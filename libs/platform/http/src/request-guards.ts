import { AsyncLocalStorage } from 'node:async_hooks';
import express, { type ErrorRequestHandler, type Request, type RequestHandler } from 'express';
import { cleanText, Refusal } from '#rules';

const KIB = 2 ** 10;
export const MIB = 2 ** 20;

/** A body up to this size costs less than its connection does, so it is read before its key is looked at. */
const SMALL_BODY_BYTES = 16 * KIB;

export function bodyTooLarge(limit: number): Refusal {
  const size = limit < MIB ? `${limit / KIB} KiB` : `${limit / MIB} MiB`;
  return new Refusal('too-large', 'too_large', `The request body is larger than the limit of ${size}.`);
}

const explainBodyError: ErrorRequestHandler = (
  error: Error & { type?: string; limit?: number },
  _request,
  _response,
  next,
) => {
  const { type, limit = 0, message } = error;
  if (type === 'entity.too.large') return next(bodyTooLarge(limit));
  next(
    type === 'entity.parse.failed'
      ? new Refusal('invalid', 'invalid_json', `The body is not valid JSON: ${message}`)
      : error,
  );
};

/** Validation recurses, so a body nested without end would overflow the stack. */
const DEEPEST_BODY = 64;

const refuseDeepBody: RequestHandler = (request, _response, next) => {
  let level: unknown[] = [request.body];
  for (let depth = 0; level.length && depth <= DEEPEST_BODY; depth++) {
    level = level.flatMap((value): unknown[] => (value instanceof Object ? Object.values(value) : []));
  }
  next(
    level.length
      ? new Refusal('invalid', 'invalid_json', `The body is nested more than ${DEEPEST_BODY} deep.`)
      : undefined,
  );
};

/** Read as JSON whatever the content type says, since `curl -d` calls everything a form. */
const jsonUpTo = (limit: number) =>
  express.json({
    limit,
    type: () => true,
    reviver: (_key, value: unknown) => (typeof value === 'string' ? cleanText(value) : value),
  });

/** For an endpoint that needs no key. */
export const smallJsonBody = [jsonUpTo(SMALL_BODY_BYTES), explainBodyError];

function isSmall({ headers }: Request): boolean {
  const isSizeUnknown = headers['transfer-encoding'] ?? headers['content-encoding'];
  return !isSizeUnknown && Number(headers['content-length'] ?? 0) <= SMALL_BODY_BYTES;
}

/** A large body is read only once `assertKey` has accepted the request's key. */
export function jsonBody(assertKey: (request: Request) => Promise<void>): (RequestHandler | ErrorRequestHandler)[] {
  const checkKeyFirst: RequestHandler = async (request, _response, next) => {
    // `smallJsonBody` has already read the body of an endpoint that needs no key.
    if (!isSmall(request) && !request.readableEnded) await assertKey(request);
    next();
  };
  return [checkKeyFirst, jsonUpTo(MIB), explainBodyError, refuseDeepBody];
}

export const refuseNulInUrl: RequestHandler = (request, _response, next) => {
  next(request.url.includes('%00') ? new Refusal('invalid', 'invalid_url', 'The URL holds a NUL (%00).') : undefined);
};

const addresses = new AsyncLocalStorage<string>();

/** This is mounted first, so that the limit on guesses covers every way of presenting a key. */
export const rememberClientAddress: RequestHandler = (request, _response, next) => {
  addresses.run(request.ip?.replace(/^::ffff:(?=\d+\.)/, '') ?? 'unknown', next);
};

/** The current request's address, as trusted proxies report it. Undefined outside a request. */
export const clientAddress = () => addresses.getStore();
