import type { gitea } from '#descriptions/gitea';
import { DIRECT_CLIENT, repositoryAdapter, type AdapterFor } from '#sources/port';
import { readAccess } from './gitea-access.js';
import { GiteaApi } from './gitea-api.js';
import type { GiteaProject } from './gitea-project.js';
import { GiteaTracker } from './gitea-tracker.js';
import { giteaWebhooks } from './gitea-webhook.js';

export const giteaAdapter: AdapterFor<typeof gitea, GiteaProject> = {
  ...repositoryAdapter,

  /** The server may be under a sub-path. */
  refIn({ pathname }) {
    const [, slug, number] = /\/([\w.-]+\/[\w.-]+)\/(?:issues|pulls)\/(\d+)/.exec(pathname) ?? [];
    return slug && `${slug}#${number}`;
  },

  credential: {
    addressOf: (apiUrl) => new URL(apiUrl).href,
    nameOf: ({ apiUrl, token }) => `${apiUrl} ${token ?? 'anonymous'}`,
    checkAccess: (project) => readAccess(new GiteaApi(project, DIRECT_CLIENT)),
  },

  webhooks: giteaWebhooks,

  connect: (project, client) => new GiteaTracker(new GiteaApi(project, client)),
};
