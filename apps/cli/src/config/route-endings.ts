import {
  fitsAgentRef,
  laneTerms,
  mayBeOnPullRequest,
  messageOf,
  promisesPullRequest,
  requiresLane,
  type Problem,
  type Route,
} from '#rules';
import type { AgentConfig } from '#runner/executors';
import { gatesFor, repositoriesOf, type RepositoryConfig } from '#runner/lanes';
import { listedWithAnd } from '../words.js';

export interface RunnerSections {
  agents?: AgentConfig[] | undefined;
  repositories?: RepositoryConfig[] | undefined;
}

const at = (field: string, message: string): Problem => ({ path: ['execution', ...field.split('.')], message });

const ADD_PULL_REQUEST = 'Add "lane: { pullRequest: true }" to the route\'s execution';

/** The field for which the route's runs push, if they do. A followed pull request is repaired by pushing to it. */
function pushingFieldOf({ execution: { lane, follow } }: Route): string | undefined {
  return lane?.pullRequest ? 'lane.pullRequest' : lane?.push ? 'lane.push' : follow && 'follow';
}

function gateProblemOf(repository: RepositoryConfig, verify: string[]): string | undefined {
  try {
    return void gatesFor(repository, verify);
  } catch (error) {
    return messageOf(error);
  }
}

/** An agent in a lane neither pushes nor opens a pull request, so the route has to have that done for it. */
function* laneProblems(route: Route, profile: string, candidates: RepositoryConfig[]): Generator<Problem> {
  const { execution } = route;
  const opensNone = `but ${profile} works in a lane, where it opens none itself. ${ADD_PULL_REQUEST}`;
  if (!execution.lane?.pullRequest) {
    if (promisesPullRequest(execution))
      yield at(execution.promptTemplate ? 'promptTemplate' : 'prompt', `promises a pull request, ${opensNone}`);
    else if (execution.follow && !mayBeOnPullRequest(route)) yield at('follow', `needs a pull request, ${opensNone}`);
  }
  const field = pushingFieldOf(route);
  if (field && !candidates.some(({ push }) => push)) {
    const names = listedWithAnd(candidates.map(({ name }) => `"${name}"`));
    yield at(field, `needs a push, which is not allowed for ${names}. Set "push: true" there, under repositories`);
  }
  const [gateProblem, ...others] = candidates.map((repository) => gateProblemOf(repository, execution.verify ?? []));
  if (gateProblem && others.every(Boolean)) yield at('verify', gateProblem);
}

/**
 * Why no run of the route could end as it promises, going by the config alone. A route whose agent is not in this
 * config has none, and neither has one that would work in some of its agent's repositories.
 */
export function endingProblems(route: Route, { agents = [], repositories = [] }: RunnerSections): Problem[] {
  const [agent, other] = agents.filter((candidate) => fitsAgentRef(candidate, route.target.agentRef));
  if (!route.enabled || !agent || other) return [];
  const { profile } = agent;
  const { lane } = route.execution;
  const own = repositories.filter(({ name }) => repositoriesOf(agent).includes(name));
  if (!own.length) {
    const order = laneTerms(route.execution, { owner: route.id }).lane!;
    if (!requiresLane(order) || order.isOptional) return [];
    const cure = 'List one in its "repositories", or name an agent that has one';
    return [
      at(
        order.push || order.repository ? 'lane' : 'verify',
        `needs a lane, and ${profile} has no repositories. ${cure}`,
      ),
    ];
  }
  const candidates = own.filter(({ name }) => name === (lane?.repository ?? name));
  if (!candidates.length)
    return [
      at('lane.repository', `is not among the repositories of ${profile}: ${own.map(({ name }) => name).join(', ')}`),
    ];
  return [...laneProblems(route, profile, candidates)];
}
