const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** The two largest units, such as `3m 20s`. */
export function duration(from: string, to: string | null = null, parts = 2): string {
  let seconds = Math.max(0, Math.round(((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000));
  const counts = UNITS.map(([unit, size]) => {
    const count = Math.floor(seconds / size);
    seconds -= count * size;
    return count ? `${count}${unit}` : '';
  });
  return counts.slice(counts.findIndex(Boolean)).slice(0, parts).join(' ').trim() || '0s';
}

export const ago = (time: string | null) => (time ? `${duration(time, null, 1)} ago` : 'never');

export const clockTime = (time: string | number) => new Date(time).toTimeString().slice(0, 8);

/** With the day, unless it is today. */
export function dayAndTime(time: string): string {
  const day = new Date(time).toDateString();
  return day === new Date().toDateString() ? clockTime(time) : `${day.slice(0, -5)} ${clockTime(time)}`;
}

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const indented = (text: string, margin = '  ') => text.trimEnd().replace(/^(?=.)/gm, margin);

/** What a project watches, such as `acme/shop` or `Linear team ENG`. */
export function sourceOf({ provider, filters }: { provider: string; filters: object }): string {
  const { owner, repo, team, store } = filters as Record<string, string | undefined>;
  if (provider === 'beads') return `beads store ${store}`;
  if (provider === 'linear') return team ? `Linear team ${team}` : 'all of Linear';
  return provider === 'github' ? `${owner}/${repo}` : 'signed webhooks';
}

export const withoutEndSlash = (url: string) => url.replace(/\/+$/, '');

/** What keeps typed text from being a server's address, if anything. */
export function addressProblem(typed: string): string | undefined {
  const isPlain = /^https?:\/\/[^\s?#@]+$/i.test(typed) && URL.canParse(typed);
  return isPlain ? undefined : 'It must be an address such as https://example.com, with no password or query.';
}

export function whatIsMissing(missing: { permission: string; consequence: string }[]): string {
  return missing.map(({ permission, consequence }) => `Its token lacks "${permission}". ${consequence}`).join(' ');
}
