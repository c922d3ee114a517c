import { type ErrorRequestHandler, type RequestHandler, Router } from 'express';
import { ApiError, notFound } from '../api-error.js';
import type { Apps } from '../apps.js';
import { answerGraphql } from '../graphql/endpoint.js';
import type { RateLimits } from '../rate-limits.js';
import type { World } from '../world.js';
import { route, routerOf, scopeOf, send, tokenOf } from './call.js';
import { appRoutes, viewerRoutes } from './identity.js';
import { repoRoutes } from './repos.js';

export function apiRoutes(world: World, apps: Apps, limits: RateLimits, points: RateLimits, basePath: string): Router {
  const admit = admitToken(world, limits, true);
  return Router()
    .use(world.storage.routes())
    .use((request, response, next) => {
      scopeOf(response).world = world;
      if (!request.get('user-agent')) throw new ApiError(403, 'Please make sure your request has a User-Agent header');
      next();
    })
    .post(
      basePath ? '/api/graphql' : '/graphql',
      admitToken(world, limits, false),
      route((call) => answerGraphql(call, points)),
    )
    .use(basePath || '/', routerOf(appRoutes(apps)), admit, routerOf(viewerRoutes), repoRoutes())
    .use((_request, _response, next) => next(notFound()))
    .use(sendError);
}

/** GraphQL meets the secondary limits, and has a quota of its own. */
function admitToken(world: World, limits: RateLimits, usesQuota: boolean): RequestHandler {
  return (request, response, next) => {
    const token = tokenOf(request);
    const account = world.accounts.holderOf(token);
    if (!account) throw new ApiError(401, token ? 'Bad credentials' : 'Requires authentication');
    // A refusal shows the quota too, but costs none of it.
    response.set(limits.headers(account));
    const grant = world.accounts.grantOf(token);
    if (grant?.kind === 'classic') response.set('x-oauth-scopes', grant.scopes.join(', '));
    limits.admit(account, request.method, usesQuota);
    Object.assign(scopeOf(response), { account, limits: usesQuota ? limits : undefined });
    next();
  };
}

const sendError: ErrorRequestHandler = (error, request, response, next) => {
  if (response.headersSent) return next(error);
  const { status, message, details } =
    error instanceof ApiError ? error : new ApiError(error instanceof URIError ? 400 : 500, String(error));
  const body = {
    message,
    errors: details.errors,
    documentation_url: 'https://docs.github.com/rest',
    status: String(status),
  };
  send(request, response, { status, body, headers: details.headers });
};
