const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** The largest `units` units, such as `4m 12s`. */
export function formatDuration(ms: number, units = 2): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  let seconds = Math.floor(ms / 1000);
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  const parts = UNITS.slice(largest, largest + units).map(([unit, size]) => {
    const count = Math.floor(seconds / size);
    seconds -= count * size;
    return count ? `${count}${unit}` : '';
  });
  return parts.join(' ').trim();
}

/** Such as `3m ago` or `in 2h`. */
export function formatRelative(ms: number): string {
  if (Math.abs(ms) < 5000) return 'now';
  return ms < 0 ? `${formatDuration(-ms, 1)} ago` : `in ${formatDuration(ms, 1)}`;
}

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const DOLLARS = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' });

export const formatCount = (count: number) => COMPACT.format(count);

export const formatDollars = (dollars: number) => (dollars > 0 && dollars < 0.005 ? '<$0.01' : DOLLARS.format(dollars));

export const plural = (count: number, noun: string) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** The API's reasons are written to follow a colon. */
export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
