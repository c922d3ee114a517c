import { type ErrorRequestHandler, type RequestHandler, Router } from 'express';
import { rawBody } from '../../shared/request-body.js';
import { VERSIONS } from '../dialect.js';
import type { Gateway } from '../gateway.js';
import type { Profile } from '../profile.js';
import { HermesError, sendJson } from '../wire.js';
import { approvalRoutes } from './approvals.js';
import { discoveryRoutes } from './discovery.js';
import { runRoutes } from './runs.js';
import { sessionRoutes } from './sessions.js';

const MAX_BODY_BYTES = 10_000_000;

/** Every route, mirrored under `/p/<profile>`. Unprefixed, they belong to the listener's own profile. */
export function listenerRoutes(gateway: Gateway): Router {
  const api = Router({ mergeParams: true })
    .use(selectProfile(gateway))
    .get(['/health', '/v1/health'], (_request, response) => {
      sendJson(response, { status: 'ok', platform: 'hermes-agent', version: VERSIONS[gateway.dialect] });
    })
    .use(['/v1', '/api', '/health'], authenticate(gateway))
    .use(runRoutes(gateway), approvalRoutes(gateway), sessionRoutes(gateway.dialect), discoveryRoutes(gateway))
    .use((_request, response) => void response.status(404).type('text').send('404: Not Found'));
  return Router().use('/p/:profile', api).use(api).use(sendError);
}

function selectProfile(gateway: Gateway): RequestHandler {
  return (request, response, next) => {
    if (request.get('origin')) return void response.status(403).end();
    const name = gateway.soleProfile ?? String(request.params.profile ?? 'default');
    const profile = gateway.profiles.get(name);
    if (!profile && name !== 'default') return sendJson(response, { error: 'Unknown or unconfigured profile' }, 404);
    if (rawBody(request).length > MAX_BODY_BYTES)
      throw new HermesError(413, 'body_too_large', 'Request body too large.');
    response.locals.profile = profile;
    next();
  };
}

function authenticate(gateway: Gateway): RequestHandler {
  return (request, response, next) => {
    const profile = response.locals.profile as Profile | undefined;
    // In dialect A, the listener's key is accepted for every profile, and a profile's own key for none.
    const keyHolder = gateway.dialect === 'A' ? gateway.owner : profile;
    if (profile && keyHolder && request.get('authorization') === `Bearer ${keyHolder.options.apiKey}`) return next();
    throw gateway.dialect === 'A'
      ? new HermesError(401, 'invalid_api_key', 'Invalid API key')
      : new HermesError(401, 'gateway_auth_failed', 'Invalid gateway API key (API_SERVER_KEY)', 'gateway_auth_error');
  };
}

const sendError: ErrorRequestHandler = (error, _request, response, next) => {
  if (response.headersSent) return next(error);
  if (!(error instanceof HermesError)) return void response.status(500).type('text').send('500 Internal Server Error');
  const { status, message, type, code } = error;
  if (status === 429 || status === 503) response.set('Retry-After', '1');
  sendJson(response, { error: { message, type, param: null, code } }, status);
};
