const MOST_LISTED = 20;

export const short = (sha: string) => sha.slice(0, 12);

export function listed(names: readonly string[]): string {
  const more = names.length - MOST_LISTED;
  return `${names.slice(0, MOST_LISTED).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}
