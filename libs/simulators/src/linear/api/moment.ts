const DURATION = /^(-?)P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/;
const DAY = 86_400;
const UNIT_SECONDS = [365 * DAY, 30 * DAY, 7 * DAY, DAY, 3600, 60, 1];

/** A time in a filter, in epoch milliseconds. It depends on the present when it was given as a duration. */
export type Moment = (now: number) => number;

export function parseMoment(value: unknown): Moment {
  const text = String(value);
  const [, sign, ...amounts] = DURATION.exec(text) ?? [];
  if (sign !== undefined) {
    const seconds = UNIT_SECONDS.reduce((sum, unit, index) => sum + unit * Number(amounts[index] ?? 0), 0);
    return (now) => now + seconds * (sign ? -1000 : 1000);
  }
  const time = /^\d{4}(-|$)/.test(text) ? Date.parse(text) : NaN;
  if (Number.isNaN(time)) throw new TypeError(`"${text}" is neither an ISO 8601 time nor a duration.`);
  return () => time;
}
