import { useAgents, useProjectsAndBoard } from '../../api/lists.js';
import { useApiQuery } from '../../api/queries.js';
import { useForm } from '../../forms/form.js';
import { textAt } from '../../forms/paths.js';
import type { TriggerType } from '../route-model.js';

const FIXED_STATES: Partial<Record<string, string[]>> = {
  github: ['open', 'closed'],
  board: ['todo', 'doing', 'review', 'done'],
};

export const useTriggerType = () => textAt(useForm().draft, 'trigger.type') as TriggerType;

export const useAgentLogins = () => (useAgents().data ?? []).flatMap(({ githubLogin }) => githubLogin ?? []);

/** Loads names to suggest. They are only suggestions, so a name can still be typed while the tracker is down. */
export function useSuggestions(projectId: string) {
  const project = useProjectsAndBoard().find(({ id }) => id === projectId);
  const options = { enabled: !!project && project.provider !== 'webhook', live: false };
  const path = { id: projectId };
  const labels = useApiQuery(['labels', projectId], (api) => api.listProjectLabels({ path }), options);
  const stored = useApiQuery(
    ['item-names', projectId],
    (api) => api.listProjectItems({ path, query: { limit: 200 } }),
    options,
  );
  const items = stored.data?.items ?? [];
  return {
    labels: [...(labels.data?.labels ?? []), ...items.flatMap((item) => item.labels)].filter(
      (label) => !/^parallax:/i.test(label),
    ),
    people: [...useAgentLogins(), ...items.flatMap(({ assignees }) => assignees)],
    states: FIXED_STATES[project?.provider ?? 'github'] ?? items.map(({ state }) => state),
    reviewStates: ['approved', 'changes_requested', 'commented'],
  };
}

export type Suggestions = ReturnType<typeof useSuggestions>;

export const useDraftSuggestions = () => useSuggestions(textAt(useForm().draft, 'trigger.projectId'));
