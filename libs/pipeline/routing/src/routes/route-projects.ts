import { projectIdsOf, type Route } from '#rules';

/** A route in one of its projects. */
export interface RouteInProject {
  projectId: string;
  route: Route;
}

/** Each of `routes` in each of its projects, except where the route with its id in `others` watches that project too. */
export function onlyIn(routes: readonly Route[], others: readonly Route[]): RouteInProject[] {
  const projectsOfOther = new Map(others.map((other) => [other.id, projectIdsOf(other)]));
  return routes.flatMap((route) =>
    projectIdsOf(route)
      .filter((projectId) => !projectsOfOther.get(route.id)?.includes(projectId))
      .map((projectId) => ({ projectId, route })),
  );
}

export function routesIn(projectId: string, pairs: readonly RouteInProject[]): Route[] {
  return pairs.filter((pair) => pair.projectId === projectId).map(({ route }) => route);
}

/** The pairs as two lists, for `unnest`. */
export function columnsOf(pairs: readonly RouteInProject[]): [projectIds: string[], routeIds: string[]] {
  return [pairs.map(({ projectId }) => projectId), pairs.map(({ route }) => route.id)];
}
