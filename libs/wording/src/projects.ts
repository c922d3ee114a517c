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

/** An account, with its source and host. `sourceName` is what people call its provider. */
export function accountName(
  account: { provider: string; host?: string | null; id: string },
  sourceName?: string,
): string {
  return `${account.id} on ${sourceName ?? account.provider}${account.host ? ` (${account.host})` : ''}`;
}
