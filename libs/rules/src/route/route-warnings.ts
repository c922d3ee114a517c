import { projectIdsOf } from '#wording';
import { BOARD, isCard } from '../board.js';
import type { Terms } from '../lanes/terms.js';
import { isMarker } from '../markers.js';
import { suggest, type Problem } from '../problems.js';
import { PROMPT_VARIABLES, unknownVariables } from '../prompt.js';
import { normalizeName } from '../text.js';
import { columnProblems } from './route-conflicts.js';
import type { RouteDraft } from './route-schema.js';

/** What exists in the organization at the moment of saving. */
export interface RouteEnvironment {
  projects: { id: string; provider: string }[];
  /** The ids of the enabled workflows. */
  workflows?: string[];
  agents: { profile: string; executor: string; githubLogin: string | null; linearUserId?: string | null | undefined }[];
}

export function fitsAgentRef(
  agent: RouteEnvironment['agents'][number],
  { profile, githubLogin, linearUserId }: RouteDraft['target']['agentRef'],
): boolean {
  if (profile) return agent.profile === profile;
  return githubLogin
    ? normalizeName(agent.githubLogin ?? '') === normalizeName(githubLogin)
    : agent.linearUserId === linearUserId;
}

/** Finds probable mistakes that may resolve themselves later. They do not stop the route from being saved. */
export function routeWarnings(route: RouteDraft, environment: RouteEnvironment): Problem[] {
  return [
    ...projectIdsOf(route).flatMap((projectId) => [...projectWarnings(route, projectId, environment)]),
    ...agentWarnings(route, environment),
    ...reviewerWarnings(
      route.execution,
      environment.agents.map(({ profile }) => profile),
    ),
    ...markerWarnings(route),
    ...unknownVariables(route.execution.prompt).map((name) => ({
      path: ['execution', 'prompt'],
      message: `{{${name}}} is not a known variable and stays as written.${suggest(name, PROMPT_VARIABLES)}`,
    })),
  ];
}

export function* reviewerWarnings({ reviewer }: Terms, profiles: readonly string[]): Generator<Problem> {
  if (!reviewer || profiles.includes(reviewer)) return;
  const message = `no runner offers an agent "${reviewer}" yet, and a run fails without its reviewer.`;
  yield { path: ['execution', 'reviewer'], message: message + suggest(reviewer, profiles) };
}

function* projectWarnings(
  { trigger, outcome }: RouteDraft,
  projectId: string,
  environment: RouteEnvironment,
): Generator<Problem> {
  // A config file does not list the board.
  const projects = [
    ...environment.projects,
    ...(environment.projects.some(isCard) ? [] : [{ id: BOARD, provider: BOARD }]),
  ];
  const project = projects.find(({ id }) => id === projectId);
  if (project && isCard(project)) {
    yield* columnProblems(outcome.state, ['outcome']);
    yield* columnProblems(outcome.onFailure?.state, ['outcome', 'onFailure']);
  }
  if (!project) {
    // A schedule needs no source, so its project is only a name.
    if (trigger.type === 'schedule') return;
    const ids = projects.map(({ id }) => id);
    const hint = suggest(projectId, ids);
    yield { path: ['trigger', 'projectId'], message: `there is no project "${projectId}" yet.${hint}` };
  } else if (
    !['schedule', 'manual', 'message'].includes(trigger.type) &&
    (trigger.type === 'webhook') !== (project.provider === 'webhook')
  ) {
    yield {
      path: ['trigger', 'type'],
      message: `project "${project.id}" is a ${project.provider} project, which raises no ${trigger.type} event`,
    };
  } else if (trigger.provider && trigger.provider !== project.provider) {
    yield {
      path: ['trigger', 'provider'],
      message: `project "${project.id}" is on ${project.provider}, so this never matches`,
    };
  }
}

function* agentWarnings(
  { target, execution }: RouteDraft,
  { agents, workflows = [] }: RouteEnvironment,
): Generator<Problem> {
  const { workflowId } = target;
  if (workflowId) {
    const message = `no workflow "${workflowId}" is on, so its requests will wait.${suggest(workflowId, workflows)}`;
    if (!workflows.includes(workflowId)) yield { path: ['target', 'workflowId'], message };
    return;
  }
  const { profile, githubLogin, linearUserId } = target.agentRef;
  const fitting = agents.filter((agent) => fitsAgentRef(agent, target.agentRef));
  if (profile && !fitting.length) {
    const hint = suggest(
      profile,
      agents.map((agent) => agent.profile),
    );
    yield {
      path: ['target', 'agentRef', 'profile'],
      message: `no runner offers an agent "${profile}" yet, so its requests will wait.${hint}`,
    };
  } else if (fitting.length !== 1) {
    yield {
      path: ['target', 'agentRef', githubLogin ? 'githubLogin' : 'linearUserId'],
      message: `${fitting.length} agents act as "${githubLogin ?? linearUserId}". Its requests will wait until exactly one does`,
    };
  } else if (execution.session === 'item' && fitting[0]?.executor === 'command') {
    yield { path: ['execution', 'session'], message: 'a command agent keeps no session, so each run starts afresh' };
  }
}

function* markerWarnings({ match }: RouteDraft): Generator<Problem> {
  for (const clause of ['labels', 'labelsAdded', 'labelsRemoved'] as const) {
    const marker = Object.values(match[clause] ?? {})
      .flat()
      .find(isMarker);
    if (marker) yield { path: ['match', clause], message: `clauses never see the marker "${marker}"; the guard does` };
  }
}
