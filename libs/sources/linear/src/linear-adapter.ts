import type { linear } from '#descriptions/linear';
import { normalizeName, includesName } from '#rules';
import { DIRECT_CLIENT, hmacSigning, type AdapterFor } from '#sources/port';
import { LinearApi } from './linear-api.js';
import { requireTeam } from './linear-items.js';
import { endpointOf, teamKeyIn, watchesTeam, type LinearProject } from './linear-project.js';
import { LinearTracker } from './linear-tracker.js';
import { linearWarnings } from './linear-warnings.js';
import { readLinearDelivery } from './linear-webhook.js';

export const linearAdapter: AdapterFor<typeof linear, LinearProject> = {
  sourceOf: ({ filters }) => filters.team ?? '*',

  splitFilters: ({ filters: { team, ...others } }) => ({ sourceName: team, others }),

  repositoryOf: ({ filters }) => filters.repository,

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

  credential: {
    addressOf: (apiUrl) => new URL(endpointOf({ apiUrl })).href,
    nameOf: (project) => `${endpointOf(project)} ${project.token ?? 'anonymous'}`,
    async checkAccess(project) {
      const { login } = await new LinearTracker(project, DIRECT_CLIENT).account();
      const api = new LinearApi(project, DIRECT_CLIENT);
      await requireTeam(api);
      return { login, warnings: await linearWarnings(api) };
    },
  },

  webhooks: { signing: hmacSigning('Linear-Signature'), read: readLinearDelivery },

  connect: (project, client) => new LinearTracker(project, client),
};
