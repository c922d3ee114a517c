/** What a project watches, such as `acme/shop` or `Linear team ENG`. */
export function sourceOf({ provider, filters }: { provider: string; filters: object }): string {
  const { owner, repo, team, store } = filters as Record<string, string | undefined>;
  if (provider === 'webhook') return 'signed webhooks';
  if (provider === 'beads') return `beads store ${store}`;
  if (provider === 'linear') return team ? `Linear team ${team}` : 'all of Linear';
  return owner && repo ? `${owner}/${repo}` : provider;
}

export function whatIsMissing(missing: { permission: string; consequence: string }[]): string {
  return missing.map(({ permission, consequence }) => `Its token lacks "${permission}". ${consequence}`).join(' ');
}

/** The projects that a route watches. Its `trigger.projectId` is one id, or a list of several. */
export const projectIdsOf = ({ trigger }: { trigger: { projectId: string | string[] } }) => [trigger.projectId].flat();

/** A route's projects for a table's cell, such as `shop, api` or `shop, api and 3 more`. */
export function projectsInBrief(route: Parameters<typeof projectIdsOf>[0]): string {
  const ids = projectIdsOf(route);
  return ids.length > 3 ? `${ids.slice(0, 2).join(', ')} and ${ids.length - 2} more` : ids.join(', ');
}
