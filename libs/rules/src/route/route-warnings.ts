import { isMarker } from '../markers.js';
import { suggest, type Problem } from '../problems.js';
import { PROMPT_VARIABLES, unknownVariables } from '../prompt.js';
import { fold } from '../text.js';
import type { RouteDraft } from './route-schema.js';

/** What exists in the organization at the moment of saving. */
export interface Surroundings {
  projects: { id: string; provider: string }[];
  agents: { profile: string; githubLogin: string | null }[];
}

/** What is probably a mistake but may come right later, so the route is saved all the same. */
export function routeWarnings(route: RouteDraft, surroundings: Surroundings): Problem[] {
  return [
    ...projectWarnings(route, surroundings),
    ...agentWarnings(route, surroundings),
    ...markerWarnings(route),
    ...unknownVariables(route.execution.prompt).map((name) => ({
      path: ['execution', 'prompt'],
      message: `{{${name}}} is not a known variable and stays as written.${suggest(name, PROMPT_VARIABLES)}`,
    })),
  ];
}

function* projectWarnings({ trigger }: RouteDraft, { projects }: Surroundings): Generator<Problem> {
  const project = projects.find(({ id }) => id === trigger.projectId);
  if (!project) {
    const hint = suggest(
      trigger.projectId,
      projects.map(({ id }) => id),
    );
    yield { path: ['trigger', 'projectId'], message: `there is no project "${trigger.projectId}" yet.${hint}` };
  } else if (trigger.provider && trigger.provider !== project.provider) {
    yield {
      path: ['trigger', 'provider'],
      message: `project "${project.id}" is on ${project.provider}, so this never matches`,
    };
  }
}

function* agentWarnings({ target }: RouteDraft, { agents }: Surroundings): Generator<Problem> {
  const { profile, githubLogin } = target.agentRef;
  if (profile) {
    const profiles = agents.map((agent) => agent.profile);
    if (profiles.includes(profile)) return;
    yield {
      path: ['target', 'agentRef', 'profile'],
      message: `no runner offers an agent "${profile}" yet, so its requests will wait.${suggest(profile, profiles)}`,
    };
  } else if (githubLogin) {
    const count = agents.filter((agent) => fold(agent.githubLogin ?? '') === fold(githubLogin)).length;
    if (count === 1) return;
    yield {
      path: ['target', 'agentRef', 'githubLogin'],
      message: `${count} agents have the login "${githubLogin}". Its requests will wait until exactly one does`,
    };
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
