import { useAgents, useProjectsAndBoard } from '../../api/lists.js';
import { useApiQuery } from '../../api/queries.js';
import { useForm } from '../../forms/form.js';
import { textAt, textsAt } from '../../forms/paths.js';
import type { TriggerType } from '../route-model.js';

const FIXED_STATES: Partial<Record<string, string[]>> = {
  github: ['open', 'closed'],
  board: ['todo', 'doing', 'review', 'done'],
};

export const useTriggerType = () => textAt(useForm().draft, 'trigger.type') as TriggerType;

export const useAgentLogins = () => (useAgents().data ?? []).flatMap(({ githubLogin }) => githubLogin ?? []);

/** Each costs a request to its tracker. */
const PROJECTS_CONSULTED = 5;

/** Gathers the lists of the projects that answer. */
async function fromEach<Entry>(ids: string[], read: (id: string) => Promise<Entry[]>): Promise<Entry[]> {
  const answers = await Promise.allSettled(ids.map(read));
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
}

/** Loads names to suggest. They are only suggestions, so a name can still be typed while the tracker is down. */
export function useSuggestions(projectIds: string[]) {
  const projects = useProjectsAndBoard()
    .filter(({ id, provider }) => projectIds.includes(id) && provider !== 'webhook')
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
  const [project] = projects;
  return {
    labels: [...(labels.data ?? []), ...items.flatMap((item) => item.labels)].filter(
      (label) => !/^parallax:/i.test(label),
    ),
    people: [...useAgentLogins(), ...items.flatMap(({ assignees }) => assignees)],
    states: FIXED_STATES[project?.provider ?? 'github'] ?? items.map(({ state }) => state),
    reviewStates: ['approved', 'changes_requested', 'commented'],
  };
}

export type Suggestions = ReturnType<typeof useSuggestions>;

export const useDraftSuggestions = () => useSuggestions(textsAt(useForm().draft, 'trigger.projectId'));
