import { useSyncExternalStore } from 'react';
import { formatDuration, formatRelative } from './format.js';

const listeners = new Set<() => void>();
setInterval(() => document.hidden || listeners.forEach((listener) => listener()), 1000);

function everySecond(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** One clock for the whole page. A component renders again only when its text changes. */
const useTicking = (textAt: (now: number) => string) =>
  useSyncExternalStore(everySecond, () => textAt(Math.floor(Date.now() / 1000) * 1000));

const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

export function RelativeTime({ at }: { at: string }) {
  const text = useTicking((now) => formatRelative(Date.parse(at) - now));
  return (
    <time dateTime={at} title={FULL.format(new Date(at))}>
      {text}
    </time>
  );
}

/** Shows a duration, which keeps counting while `to` is null. */
export function Elapsed({ from, to }: { from: string; to: string | null }) {
  const since = Date.parse(from);
  const text = useTicking((now) => formatDuration(to ? Date.parse(to) - since : Math.max(1000, now - since)));
  return <time>{text}</time>;
}
