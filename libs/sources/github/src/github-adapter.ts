import { parseGithubRef, withoutNames } from '#rules';
import type { TrackerAdapter } from '#sources/port';
import { GITHUB_API, isNameOf, keyFor, numberIn, slugOf, writtenSlugOf, type GithubProject } from './github-project.js';
import { GithubTracker } from './github-tracker.js';
import { readGithubDelivery } from './github-webhook.js';

export const githubAdapter: TrackerAdapter<GithubProject> = {
  sourceOf: (project) => writtenSlugOf(project).toLowerCase(),

  splitFilters(project) {
    const { owner, repo, ...others } = project.filters;
    return { sourceName: writtenSlugOf(project), others };
  },

  repositoryOf: slugOf,

  addressOf: ({ apiUrl = GITHUB_API }) => new URL(apiUrl).href,

  credentialOf: ({ apiUrl = GITHUB_API, token, app, filters }) =>
    `${apiUrl} ${app ? `app ${app.appId} ${filters.owner.toLowerCase()}` : (token ?? 'anonymous')}`,

  filteredOut({ filters: { state = 'all', labels = [] } }, item) {
    if (item.kind !== 'issue') return undefined;
    if (state !== 'all' && item.state !== state) return `the project takes only ${state} issues`;
    const missing = withoutNames(labels, item.labels);
    return missing.length ? `the project takes only issues labelled ${missing.join(' and ')}` : undefined;
  },

  keyOf(project, ref) {
    const named = parseGithubRef(ref);
    return named && isNameOf(project, named.repository) ? keyFor(project, named.number) : undefined;
  },

  ownsKey: (project, key) => key === keyFor(project, numberIn(key)),

  refIn({ pathname }) {
    const [, slug, number] = /^\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d+)/.exec(pathname) ?? [];
    return slug && `${slug}#${number}`;
  },

  signing: { header: 'X-Hub-Signature-256', prefix: 'sha256=' },

  readDelivery: readGithubDelivery,

  connect: (project, client) => new GithubTracker(project, client),
};
