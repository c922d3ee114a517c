import type { AgentDto } from '#sdk';
import { useAllPages, useApiQuery } from './queries.js';

export const useAgents = () => useAllPages(['agents'], (api, query) => api.listAgents({ query }));

/** A shell agent runs only the commands of workflows' shell steps. */
export const takesPrompts = ({ executor }: AgentDto) => executor !== 'shell';

export const usePromptAgents = () => useAgents().data?.filter(takesPrompts) ?? [];

export const useAgentNames = () => useAgents().data?.map(({ profile }) => profile) ?? [];

export const useRunners = () => useAllPages(['runners'], (api, query) => api.listRunners({ query }));

export const useProjects = () => useAllPages(['projects'], (api, query) => api.listProjects({ query }));

/** The board's project is built in, so `useProjects` leaves it out. */
export const useBoardProject = () =>
  useApiQuery(
    ['board project'],
    async (api) => {
      const { projectId: id } = await api.getBoard({ query: { limit: 1 } });
      return (await api.getProject({ path: { id } })).project;
    },
    { live: false },
  );

/** Every project that a route, a run or an event can name. */
export function useProjectsAndBoard() {
  const [added, board] = [useProjects().data, useBoardProject().data];
  return [...(added ?? []), ...(board && !added?.some(({ id }) => id === board.id) ? [board] : [])];
}

export const useKeys = () => useAllPages(['keys'], (api, query) => api.listKeys({ query }));

export const usePeople = () => useAllPages(['people'], (api, query) => api.listPeople({ query }));

export const useRoutes = () => useAllPages(['routes'], (api, query) => api.listRoutes({ query }));

export const useWorkflows = () => useAllPages(['workflows'], (api, query) => api.listWorkflows({ query }));

export const usePauses = () => useAllPages(['pauses'], (api, query) => api.listPauses({ query }));

export const useWorkflowCatalog = () =>
  useApiQuery(['workflow-templates'], (api) => api.listWorkflowTemplates(), { live: false });
