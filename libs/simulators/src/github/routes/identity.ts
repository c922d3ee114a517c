import type { Account } from '../accounts.js';
import { ApiError, notFound } from '../api-error.js';
import type { Apps } from '../apps.js';
import { timestamp, userView } from '../views.js';
import { tokenOf, type Call, type Reply, type Routes } from './call.js';
import { offsetPage } from './paging.js';
import { repoViewFor } from './repos.js';

const TOKEN_SECONDS = 3600;

/** The routes that take an App's JWT instead of a token. */
export function appRoutes(apps: Apps): Routes {
  const appOf = (call: Call) => apps.authenticate(tokenOf(call.request));

  function getInstallation(call: Call): Reply {
    const { appId, installationId, slug, bot, permissions } = appOf(call);
    const repo = call.world.findRepo(`${call.param('owner')}/${call.param('name')}`);
    if (!repo || repo.roleOf(bot.login) === 'none') throw notFound();
    return { body: { id: installationId, app_id: appId, app_slug: slug, account: { login: repo.owner }, permissions } };
  }

  function createToken(call: Call): Reply {
    const { installationId, bot, permissions } = appOf(call);
    if (call.param('id') !== String(installationId)) throw notFound();
    const expiresAt = call.world.clock.seconds() + TOKEN_SECONDS;
    const token = call.world.accounts.issueToken(bot, { kind: 'installation', permissions }, expiresAt);
    return { status: 201, body: { token, expires_at: timestamp(expiresAt), permissions, repository_selection: 'all' } };
  }

  return {
    'get /repos/:owner/:name/installation': getInstallation,
    'post /app/installations/:id/access_tokens': createToken,
  };
}

/** Who a token is, and what it can see. */
export const viewerRoutes: Routes = {
  'get /user': getUser,
  'get /user/repos': (call) => offsetPage(call, visibleRepos(call, 'User')),
  'get /installation/repositories': listInstallationRepos,
};

function getUser(call: Call): Reply {
  requireType(call, 'User');
  return { body: userView(call.world, call.by) };
}

function listInstallationRepos(call: Call): Reply {
  const repos = visibleRepos(call, 'Bot');
  const { body: repositories, headers } = offsetPage(call, repos);
  return { body: { total_count: repos.length, repositories }, headers };
}

function visibleRepos(call: Call, type: Account['type']): object[] {
  requireType(call, type);
  return [...call.world.reposById.values()]
    .filter((repo) => repo.roleOf(call.by) !== 'none' && call.sees(repo))
    .map((repo) => repoViewFor(call, repo));
}

function requireType({ account }: Call, type: Account['type']): void {
  if (account.type === type) return;
  throw new ApiError(
    403,
    type === 'User' ? 'Resource not accessible by integration' : 'This needs an installation access token',
  );
}
