import prettyMilliseconds from 'pretty-ms';
import { DURATION_STYLE, spelledOut } from '#wording';

export const formatDuration = (ms: number, unitCount = 2) =>
  prettyMilliseconds(Math.max(0, ms), { ...DURATION_STYLE, unitCount });

/** Such as `3m ago` or `in 2h`. */
export function formatRelative(ms: number): string {
  if (Math.abs(ms) < 5000) return 'now';
  return ms < 0 ? `${formatDuration(-ms, 1)} ago` : `in ${formatDuration(ms, 1)}`;
}

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const formatCount = (count: number) => COMPACT.format(count);

export { formatDollars } from '#wording';

const LONGEST_QUOTE = 80;

/** Names a thing in a notice by its title or its command. */
export function quoted(text: string): string {
  const characters = [...spelledOut(text.trim().replace(/\s+/g, ' '))];
  return `“${characters.slice(0, LONGEST_QUOTE).join('')}${characters.length > LONGEST_QUOTE ? '…' : ''}”`;
}

export const shortSha = (sha: string) => sha.slice(0, 10);

/** Turns `acme/shop#12` into `#12`. */
export const shortRef = (ref: string) => ref.replace(/^.*(?=#)/, '');

/** Gives a channel's name its `@` or `#`, so that a room is never taken for an agent of the same name. */
export const addressOf = (name: string) => (/^[@#]/.test(name) ? name : `#${name}`);
