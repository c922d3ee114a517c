import type { github } from '#descriptions/github';
import { DIRECT_CLIENT, hmacSigning, repositoryAdapter, type AdapterFor } from '#sources/port';
import { readGithubHints } from './forge/hints.js';
import { readAccess } from './github-access.js';
import { GithubApi } from './github-api.js';
import { GITHUB_API, type GithubProject } from './github-project.js';
import { GithubTracker } from './github-tracker.js';
import { readGithubDelivery } from './github-webhook.js';

export const githubAdapter: AdapterFor<typeof github, GithubProject> = {
  ...repositoryAdapter,

  refIn({ pathname }) {
    const [, slug, number] = /^\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d+)/.exec(pathname) ?? [];
    return slug && `${slug}#${number}`;
  },

  credential: {
    addressOf: (apiUrl) => new URL(apiUrl).href,
    nameOf: ({ apiUrl = GITHUB_API, token, app, filters }) =>
      `${apiUrl} ${app ? `app ${app.appId} ${filters.owner.toLowerCase()}` : (token ?? 'anonymous')}`,
    checkAccess: (project, interests) => readAccess(new GithubApi(project, DIRECT_CLIENT), project, interests),
  },

  webhooks: {
    signing: hmacSigning('X-Hub-Signature-256', 'sha256='),
    read: readGithubDelivery,
    readHints: readGithubHints,
  },

  connect: (project, client) => new GithubTracker(project, client),
};
