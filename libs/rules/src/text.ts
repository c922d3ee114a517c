/** Postgres stores neither NUL nor half a surrogate pair, so outside text passes through here first. */
export function cleanText(text: string): string {
  return text.replaceAll('\0', '\uFFFD').toWellFormed();
}

/** At most `max` UTF-16 units, ellipsis included, and never cut inside a surrogate pair. */
export function truncate(text: string, max: number): string {
  if (text.length <= max) return text;
  return `${text.slice(0, max - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

export const clipToLine = (text: string, max: number) => truncate(text.replace(/\s+/g, ' '), max);

/** What a run is called when it was given a prompt and no title. */
export const titleFrom = (prompt: string) => truncate(prompt.trim().split(/\r?\n/, 1).join(''), 80);

/** Control and direction-changing characters, which could redraw a terminal, become visible escapes. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Names (labels, logins, states) compare whole, trimmed and in lower case. */
export function normalizeName(name: string): string {
  return name.trim().toLowerCase();
}

/** People write a login with or without its `@`. */
export const plainLogin = (login: string) => login.replace(/^\s*@(?=\S)/, '');

export function includesName(names: readonly string[], name: string): boolean {
  const wanted = normalizeName(name);
  return names.some((candidate) => normalizeName(candidate) === wanted);
}

export function withoutNames(names: readonly string[], unwanted: readonly string[]): string[] {
  const folded = new Set(unwanted.map(normalizeName));
  return names.filter((name) => !folded.has(normalizeName(name)));
}

/** Returns `names` without `remove`, and with any of `add` that it lacks. */
export function editNames(names: readonly string[], add: readonly string[], remove: readonly string[]): string[] {
  const kept = withoutNames(names, remove);
  return [...kept, ...withoutNames(add, kept)];
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** Why a request got no answer. `fetch` itself says only that it failed, and keeps the reason in `cause`. */
export const fetchFailureOf = (error: unknown) => messageOf((error instanceof Error && error.cause) || error);

/** One word for a POSIX shell, in quotes only where it needs them. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Gives the stack where there is one, so that a logged bug can be traced. */
export const stackOf = (error: unknown) => (error instanceof Error && error.stack) || messageOf(error);
