export const clockTime = (time: string | number) => new Date(time).toTimeString().slice(0, 8);

/** The time of day, preceded by the date unless that is today. */
export function dayAndTime(time: string): string {
  const day = new Date(time).toDateString();
  return day === new Date().toDateString() ? clockTime(time) : `${day.slice(0, -5)} ${clockTime(time)}`;
}

export const indented = (text: string, margin = '  ') => text.trimEnd().replace(/^(?=.)/gm, margin);

/** Runs are listed in order of update, and an older run may have changed since the newest began. */
export const newestOf = <Run extends { createdAt: string }>(runs: Run[]) =>
  runs.toSorted((a, b) => b.createdAt.localeCompare(a.createdAt))[0];

export const withoutEndSlash = (url: string) => url.replace(/\/+$/, '');

/** Says why the text is not a server's address, if it is not. */
export function addressProblem(typed: string): string | undefined {
  const isPlain = /^https?:\/\/[^\s?#@]+$/i.test(typed) && URL.canParse(typed);
  return isPlain ? undefined : 'It must be an address such as https://example.com, with no password or query.';
}

export const yesOrNo = (value: boolean) => (value ? 'yes' : 'no');

export const listedWithAnd = (names: string[]) => new Intl.ListFormat('en').format(names);

export const limitHint = (limit: number) => `These are the latest ${limit}. --limit shows up to 200.`;
