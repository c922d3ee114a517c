import prettyMilliseconds from 'pretty-ms';
import { DURATION_STYLE } from '#wording';

/** A length of time, to the second. */
export function span(seconds: number, unitCount = 2): string {
  const whole = Math.round(seconds);
  return whole > 0 ? prettyMilliseconds(whole * 1000, { ...DURATION_STYLE, unitCount }) : '0s';
}

/** The time between two instants. Without `to`, it is the time until now. */
export const duration = (from: string, to: string | null = null, unitCount = 2) =>
  span(((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000, unitCount);

export const ago = (time: string | null) => (time ? `${duration(time, null, 1)} ago` : 'never');
