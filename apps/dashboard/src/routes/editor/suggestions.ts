import type { AgentDto } from '#sdk';
import { useAgents, useProjectsAndBoard } from '../../api/lists.js';
import { useApiQuery } from '../../api/queries.js';
import { useSources } from '../../api/sources.js';
import { useForm } from '../../forms/form.js';
import { textAt, textsAt } from '../../forms/paths.js';
import type { TriggerType } from '../route-model.js';

export const useTriggerType = () => textAt(useForm().draft, 'trigger.type') as TriggerType;

/** The ids or the hosts of the agents' accounts on one source. */
export const accountPartsOf = (agents: AgentDto[], provider: string | undefined, part: 'id' | 'host') =>
  agents
    .flatMap(({ accounts }) => accounts)
    .flatMap((account) => (account.provider === provider && account[part]) || []);

/** Each costs a request to its tracker. */
const PROJECTS_CONSULTED = 5;

/** Gathers the lists of the projects that answer. */
async function fromEach<Entry>(ids: string[], read: (id: string) => Promise<Entry[]>): Promise<Entry[]> {
  const answers = await Promise.allSettled(ids.map(read));
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
}

/** Loads names to suggest. They are only suggestions, so a name can still be typed while the tracker is down. */
export function useSuggestions(projectIds: string[]) {
  const sources = useSources();
  const sourceOf = (provider: string) => sources.find((one) => one.provider === provider);
  const projects = useProjectsAndBoard()
    .filter(({ id, provider }) => projectIds.includes(id) && sourceOf(provider)?.writes.length)
    .slice(0, PROJECTS_CONSULTED);
  const ids = projects.map(({ id }) => id);
  const options = { enabled: ids.length > 0, live: false };
  const labels = useApiQuery(
    ['labels', ids],
    (api) => fromEach(ids, async (id) => (await api.listProjectLabels({ path: { id } })).labels),
    options,
  );
  const stored = useApiQuery(
    ['item-names', ids],
    (api) => fromEach(ids, async (id) => (await api.listProjectItems({ path: { id }, query: { limit: 200 } })).items),
    options,
  );
  const items = stored.data ?? [];
  const source = projects[0] ? sourceOf(projects[0].provider) : sources[0];
  const agents = useAgents().data ?? [];
  const logins = (projects.length ? projects : sources).flatMap(({ provider }) =>
    accountPartsOf(agents, provider, 'id'),
  );
  return {
    labels: [...(labels.data ?? []), ...items.flatMap((item) => item.labels)].filter(
      (label) => !/^parallax:/i.test(label),
    ),
    people: [...logins, ...items.flatMap(({ assignees }) => assignees)],
    states: source?.states ?? items.map(({ state }) => state),
    reviewStates: ['approved', 'changes_requested', 'commented'],
  };
}

export type Suggestions = ReturnType<typeof useSuggestions>;

export const useDraftSuggestions = () => useSuggestions(textsAt(useForm().draft, 'trigger.projectId'));
