import { AsyncLocalStorage } from 'node:async_hooks';
import type { RequestHandler } from 'express';

const addresses = new AsyncLocalStorage<string>();

/** This is mounted first, so that the limit on guesses covers every way of presenting a key. */
export const rememberClientAddress: RequestHandler = (request, _response, next) => {
  addresses.run(request.ip?.replace(/^::ffff:(?=\d+\.)/, '') ?? 'unknown', next);
};

/** The current request's address, as trusted proxies report it. Undefined outside a request. */
export const clientAddress = () => addresses.getStore();
