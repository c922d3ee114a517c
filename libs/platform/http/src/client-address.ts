import { AsyncLocalStorage } from 'node:async_hooks';
import type { RequestHandler } from 'express';

const addresses = new AsyncLocalStorage<string>();

/** Mounted before everything, so that no way of presenting a key can be out of the limit's reach. */
export const rememberClientAddress: RequestHandler = (request, _response, next) => {
  addresses.run(request.ip?.replace(/^::ffff:(?=\d+\.)/, '') ?? 'unknown', next);
};

/** Where the request in hand came from, as far as trusted proxies tell. Undefined outside a request. */
export const clientAddress = () => addresses.getStore();
