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
