export const clockTime = (time: string | number) => new Date(time).toTimeString().slice(0, 8);

/** With the day, unless it is today. */
export function dayAndTime(time: string): string {
  const day = new Date(time).toDateString();
  return day === new Date().toDateString() ? clockTime(time) : `${day.slice(0, -5)} ${clockTime(time)}`;
}

export const indented = (text: string, margin = '  ') => text.trimEnd().replace(/^(?=.)/gm, margin);

/** Runs are listed in order of update, and an older run may have changed since the newest began. */
export const newestOf = <Run extends { createdAt: string }>(runs: Run[]) =>
  runs.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt))[0];

export const withoutEndSlash = (url: string) => url.replace(/\/+$/, '');

/** What keeps typed text from being a server's address, if anything. */
export function addressProblem(typed: string): string | undefined {
  const isPlain = /^https?:\/\/[^\s?#@]+$/i.test(typed) && URL.canParse(typed);
  return isPlain ? undefined : 'It must be an address such as https://example.com, with no password or query.';
}
