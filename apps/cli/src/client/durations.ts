import prettyMilliseconds from 'pretty-ms';
import { DURATION_STYLE } from '#wording';

/** The time between two instants, to the second. Without `to`, it is the time until now. */
export function duration(from: string, to: string | null = null, unitCount = 2): string {
  const seconds = Math.round(((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000);
  return seconds > 0 ? prettyMilliseconds(seconds * 1000, { ...DURATION_STYLE, unitCount }) : '0s';
}

export const ago = (time: string | null) => (time ? `${duration(time, null, 1)} ago` : 'never');
