import type { RequestHandler } from 'express';
import { notFound } from '../api-error.js';
import { allows, type Permission } from '../grants.js';
import { GithubPull } from '../pull.js';
import { Call, scopeOf } from './call.js';

/** By the path below the repository. Any one of an entry's permissions is enough. The first match counts. */
const NEEDED: [RegExp, Permission[]][] = [
  [/^\/commits\/.+\/check-runs$/, ['checks']],
  [/^\/check-runs\//, ['checks']],
  [/^\/commits\/.+\/status$/, ['statuses']],
  [/^\/(commits|activity|git|branches|compare)\b/, ['contents']],
  [/^\/pulls\/\d+\/merge$/, ['contents']],
  [/^\/actions\//, ['actions']],
  [/^\/pulls\b/, ['pull_requests']],
  [/^\/issues$/, ['issues']],
  [/^\/(issues|labels)\b/, ['issues', 'pull_requests']],
];

/** Refuses what the token's permissions or scopes do not cover. The routes judge its owner's role. */
export const enforcePermissions: RequestHandler = (request, response, next) => {
  const call = new Call(request, scopeOf(response));
  const { repo, grant } = call;
  if (!repo.hasPullRequests && /^\/pulls\b/.test(request.path)) throw notFound();

  const level = request.method === 'GET' ? 'read' : 'write';
  const accepted = NEEDED.find(([path]) => path.test(request.path))?.[1] ?? ['metadata'];
  if (grant.kind !== 'classic')
    response.set('x-accepted-github-permissions', accepted.map((name) => `${name}=${level}`).join('; '));

  // The header offers both permissions for an item, but only the one of its kind works.
  const item = repo.items[Number(/^\/issues\/(\d+)/.exec(request.path)?.[1]) - 1];
  const usable: Permission[] = item ? [item instanceof GithubPull ? 'pull_requests' : 'issues'] : accepted;
  if (usable.some((name) => allows(grant, name, level, repo.isPrivate))) return next();
  throw grant.kind === 'classic' ? notFound() : call.notAccessible();
};
