import { projectIdsOf } from '#wording';
import { accountsOf, fitsTarget, targetAccountOf, type AccountHolder } from '../accounts.js';
import { BOARD, isCard } from '../board.js';
import type { Terms } from '../lanes/terms.js';
import { isMarker } from '../markers.js';
import { suggest, type Problem } from '../problems.js';
import { PROMPT_VARIABLES, unknownVariables } from '../prompt.js';
import type { RouteDraft } from './route-schema.js';
import { sourceProblems } from './source-problems.js';

/** What exists in the organization at the moment of saving. */
export interface RouteEnvironment {
  projects: { id: string; provider: string }[];
  /** The ids of the enabled workflows. */
  workflows?: string[];
  agents: ({ profile: string; executor: string } & AccountHolder)[];
}

export function fitsAgentRef(
  agent: RouteEnvironment['agents'][number],
  agentRef: RouteDraft['target']['agentRef'],
): boolean {
  if (agentRef.profile) return agent.profile === agentRef.profile;
  const wanted = targetAccountOf(agentRef);
  return !!wanted && accountsOf(agent).some((account) => fitsTarget(account, wanted));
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
    ...unknownVariables(route.execution.prompt ?? '').map((name) => ({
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

function* projectWarnings(route: RouteDraft, projectId: string, environment: RouteEnvironment): Generator<Problem> {
  const { trigger } = route;
  // A config file does not list the board.
  const projects = [
    ...environment.projects,
    ...(environment.projects.some(isCard) ? [] : [{ id: BOARD, provider: BOARD }]),
  ];
  const project = projects.find(({ id }) => id === projectId);
  // A save refuses these, but a route may be older than its project.
  if (project) yield* sourceProblems(route, project);
  if (!project) {
    // A schedule needs no source, so its project is only a name.
    if (trigger.type === 'schedule') return;
    const ids = projects.map(({ id }) => id);
    const hint = suggest(projectId, ids);
    yield { path: ['trigger', 'projectId'], message: `there is no project "${projectId}" yet.${hint}` };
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
  const { profile } = target.agentRef;
  const account = targetAccountOf(target.agentRef);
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
      path: ['target', 'agentRef', account?.fields.id.name ?? 'profile'],
      message: `${fitting.length} agents act as "${account?.id ?? profile}". Its requests will wait until exactly one does`,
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
