import express, { type ErrorRequestHandler, type RequestHandler } from 'express';
import { cleanText } from '#rules';
import { Refusal } from './refusals.js';

const MIB = 2 ** 20;

/** Kept as bytes, because the signature covers them exactly. */
export const webhookBody: RequestHandler = express.raw({ limit: 25 * MIB, type: () => true });

const explainBadJson: ErrorRequestHandler = (error: Error & { type?: string }, _request, _response, next) => {
  const unparsable = error.type === 'entity.parse.failed';
  next(unparsable ? new Refusal('invalid', 'invalid_json', `The body is not valid JSON: ${error.message}`) : error);
};

/** Read as JSON whatever the content type says, since `curl -d` calls everything a form. */
export const jsonBody = [
  express.json({
    limit: MIB,
    type: () => true,
    reviver: (_key, value: unknown) => (typeof value === 'string' ? cleanText(value) : value),
  }),
  explainBadJson,
];

export const refuseNulInUrl: RequestHandler = (request, _response, next) => {
  next(request.url.includes('%00') ? new Refusal('invalid', 'invalid_url', 'The URL holds a NUL (%00).') : undefined);
};

/** A browser may act only from our own pages. Other clients send no Origin. */
export function refuseForeignOrigins(publicUrl: string | undefined): RequestHandler {
  const allowed = publicUrl && new URL(publicUrl).origin;
  return ({ headers: { origin, host } }, _response, next) => {
    if (!origin || origin === allowed || origin === `http://${host}` || origin === `https://${host}`) return next();
    next(new Refusal('forbidden', 'foreign_origin', `Pages at ${origin} have no access. See PARALLAX_PUBLIC_URL.`));
  };
}
