import { normalizeName, includesName } from '#rules';
import type { TrackerAdapter } from '#sources/port';
import { endpointOf, teamKeyIn, watchesTeam, type LinearProject } from './linear-project.js';
import { LinearTracker } from './linear-tracker.js';
import { readLinearDelivery } from './linear-webhook.js';

export const linearAdapter: TrackerAdapter<LinearProject> = {
  sourceOf: ({ filters }) => filters.team ?? '*',

  splitFilters: ({ filters: { team, ...others } }) => ({ sourceName: team, others }),

  repositoryOf: ({ filters }) => filters.repository,

  addressOf: (project) => new URL(endpointOf(project)).href,

  credentialOf: (project) => `${endpointOf(project)} ${project.token ?? 'anonymous'}`,

  filteredOut({ filters: { state, project, labels = [] } }, item) {
    if (state && normalizeName(state) !== normalizeName(item.state))
      return `the project takes only issues in the state ${state}`;
    if (project && normalizeName(project) !== normalizeName(item.group)) {
      return `the project takes only issues of the Linear project ${project}`;
    }
    const isLabelled = !labels.length || labels.some((label) => includesName(item.labels, label));
    return isLabelled ? undefined : `the project takes only issues labelled ${labels.join(' or ')}`;
  },

  keyOf(project, ref) {
    const team = teamKeyIn(ref);
    return team && watchesTeam(project, { key: team }) ? ref.toUpperCase() : undefined;
  },

  refIn({ hostname, pathname }) {
    const [, , page, identifier = ''] = pathname.split('/');
    return hostname === 'linear.app' && page === 'issue' && teamKeyIn(identifier)
      ? identifier.toUpperCase()
      : undefined;
  },

  signing: { header: 'Linear-Signature', prefix: '' },

  readDelivery: readLinearDelivery,

  connect: (project, client) => new LinearTracker(project, client),
};
