import { Router, type RequestHandler } from 'express';
import { z } from 'zod';
import { atLeast, type Role } from '../accounts.js';
import { ApiError, notFound } from '../api-error.js';
import type { GithubRepo } from '../repo.js';
import { commitView, repoView, userView } from '../views.js';
import { actionRoutes } from './actions.js';
import { branchRoutes } from './branches.js';
import { Call, routerOf, scopeOf, send, type Reply, type Routes } from './call.js';
import { checkRoutes } from './checks.js';
import { commentRoutes } from './comments.js';
import { issueRoutes } from './issues.js';
import { labelRoutes } from './labels.js';
import { mergeRoutes } from './merging.js';
import { offsetPage } from './paging.js';
import { enforcePermissions } from './permissions.js';
import { pullRoutes } from './pulls.js';
import { reviewRoutes } from './reviews.js';

/** The legacy `permission` field folds the newer roles into their neighbours. */
const PERMISSIONS: Record<Role, string> = {
  none: 'none',
  read: 'read',
  triage: 'read',
  write: 'write',
  maintain: 'write',
  admin: 'admin',
};

const ActivityFilter = z.object({ ref: z.string().optional() });

/** Everything below one repository, reached by name or by id. */
export function repoRoutes(): Router {
  const table: Routes = {
    'get /': (call) => ({ body: repoViewFor(call, call.repo) }),
    'get /activity': listActivity,
    'get /commits': (call) =>
      offsetPage(call, [...call.repo.git.commits.values()].reverse(), (commit) => commitView(call.world, commit)),
    'get /commits/:sha': getCommit,
    'get /collaborators/:login/permission': getPermission,
    ...commentRoutes,
    ...issueRoutes,
    ...labelRoutes,
    ...pullRoutes,
    ...reviewRoutes,
    ...mergeRoutes,
    ...branchRoutes,
    ...checkRoutes,
    ...actionRoutes,
  };
  const routes = Router({ mergeParams: true }).use(selectRepo, enforcePermissions, routerOf(table));
  return Router().use('/repos/:owner/:name', routes).use('/repositories/:id', routes);
}

export function repoViewFor({ by, account }: Call, repo: GithubRepo): object {
  // An App has no role, so every one of these is false for it.
  const has = (role: Role) => account.type === 'User' && atLeast(repo.roleOf(by), role);
  const permissions = {
    admin: has('admin'),
    maintain: has('maintain'),
    push: has('write'),
    triage: has('triage'),
    pull: has('read'),
  };
  return { ...repoView(repo), permissions };
}

const selectRepo: RequestHandler<{ owner?: string; name?: string; id?: string }> = (request, response, next) => {
  const scope = scopeOf(response);
  const { world } = scope;
  const { owner, name, id } = request.params;
  const fullName = `${owner}/${name}`.toLowerCase();
  const repo = id === undefined ? world.findRepo(fullName) : world.reposById.get(Number(id));
  if (!repo || !new Call(request, scope).sees(repo)) throw notFound();

  if (id === undefined && fullName !== repo.fullName.toLowerCase()) {
    const location = `${world.apiUrl}/repositories/${repo.id}${request.url.replace(/^\/(?=\?|$)/, '')}`;
    // A write gets 307, since following a 301 would turn it into a GET.
    const status = request.method === 'GET' ? 301 : 307;
    return send(request, response, {
      status,
      headers: { location },
      body: { message: 'Moved Permanently', url: location },
    });
  }
  repo.git.sync();
  scope.repo = repo;
  next();
};

function listActivity(call: Call): Reply {
  const { ref } = call.query(ActivityFilter);
  const entries = call.repo.git.activity.filter(
    (entry) => ref === undefined || entry.ref === ref || entry.ref === `refs/heads/${ref}`,
  );
  return offsetPage(call, entries.reverse());
}

function getCommit(call: Call): Reply {
  const commit = [...call.repo.git.commits.values()].find(({ sha }) => sha.startsWith(call.param('sha')));
  if (!commit) throw new ApiError(422, `No commit found for SHA: ${call.param('sha')}`);
  return { body: commitView(call.world, commit) };
}

function getPermission(call: Call): Reply {
  if (!call.can('write')) throw new ApiError(403, 'Must have push access to view collaborator permission.');
  const account = call.world.accounts.find(call.param('login'));
  if (!account) throw new ApiError(404, `${call.param('login')} is not a user`);
  // An App's rights come from its installation. Its bot is no collaborator.
  const role = account.type === 'Bot' ? 'none' : call.repo.roleOf(account.login);
  return {
    body: {
      permission: PERMISSIONS[role],
      role_name: role === 'none' ? '' : role,
      user: userView(call.world, account.login),
    },
  };
}
