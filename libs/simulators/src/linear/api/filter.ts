import { isRecord } from '../../shared/request-body.js';

export type Filter = Record<string, unknown>;
type Comparison = (actual: unknown, wanted: unknown) => boolean;

const not =
  (compare: Comparison): Comparison =>
  (actual, wanted) =>
    !compare(actual, wanted);
const numeric =
  (compare: (actual: number, wanted: number) => boolean): Comparison =>
  (actual, wanted) =>
    typeof actual === 'number' && compare(actual, Number(wanted));
const equal: Comparison = (actual, wanted) => actual === wanted;
const among: Comparison = (actual, wanted) => Array.isArray(wanted) && wanted.includes(actual);

const COMPARISONS: Record<string, Comparison> = {
  eq: equal,
  neq: not(equal),
  in: among,
  nin: not(among),
  lt: numeric((actual, wanted) => actual < wanted),
  lte: numeric((actual, wanted) => actual <= wanted),
  gt: numeric((actual, wanted) => actual > wanted),
  gte: numeric((actual, wanted) => actual >= wanted),
  eqIgnoreCase: (actual, wanted) => typeof actual === 'string' && actual.toLowerCase() === String(wanted).toLowerCase(),
};

/** Tests a node, a list of nodes or a scalar. The schema has already checked that the filter suits it. */
export function matches(subject: unknown, filter: Filter, now: number): boolean {
  return Object.entries(filter).every(([key, wanted]) => wanted === null || satisfies(subject, key, wanted, now));
}

function satisfies(subject: unknown, key: string, wanted: unknown, now: number): boolean {
  if (key === 'and') return (wanted as Filter[]).every((part) => matches(subject, part, now));
  if (key === 'or') return (wanted as Filter[]).some((part) => matches(subject, part, now));
  if (key === 'null') return wanted === (Array.isArray(subject) ? subject.length === 0 : subject === null);
  if (Array.isArray(subject)) return listSatisfies(subject, key, wanted as Filter, now);

  const compare = COMPARISONS[key];
  if (compare) return compare(subject, operand(wanted, now));
  if (!isRecord(subject)) return false;
  const field = subject[key];
  return matches(typeof field === 'function' ? (field as () => unknown)() : field, wanted as Filter, now);
}

function listSatisfies(nodes: unknown[], key: string, wanted: Filter, now: number): boolean {
  if (key === 'length') return matches(nodes.length, wanted, now);
  if (key === 'every') return nodes.every((node) => matches(node, wanted, now));
  return nodes.some((node) => matches(node, key === 'some' ? wanted : { [key]: wanted }, now));
}

function operand(wanted: unknown, now: number): unknown {
  if (Array.isArray(wanted)) return wanted.map((value) => operand(value, now));
  return typeof wanted === 'function' ? (wanted as FilterTime)(now) : wanted;
}

const DURATION = /^(-?)P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/;
const DAY = 86_400;
const UNIT_SECONDS = [365 * DAY, 30 * DAY, 7 * DAY, DAY, 3600, 60, 1];

/** A time in a filter, in epoch milliseconds. It is a function of the present, since it may be given as a duration. */
export type FilterTime = (now: number) => number;

export function parseFilterTime(value: unknown): FilterTime {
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
