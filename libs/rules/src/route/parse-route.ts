import { idFromName } from '../ids.js';
import { parseWith, type Parsed, type Path, type Problem } from '../problems.js';
import { conflicts, isObject } from './route-conflicts.js';
import { isOccurrenceTrigger, routeSchema, type Route, type RouteDraft } from './route-schema.js';
import { valueAt } from '../payload.js';

/** A token has two letters or more, so `Promise<T>` is not one. Nor is the name of a regex group, after `(?`. */
const TEMPLATE_TOKEN = /(?<!\(\?)<[A-Z_]{2,}>/;

/** No route field is this deep, so the schema refuses anything deeper. */
const DEEPEST_FIELD = 6;

/** Fills the defaults, or reports every problem by path. */
export function parseRoute(input: unknown): Parsed<RouteDraft> {
  const parsed = parseWith(routeSchema, withDefaultGuard(input));
  // These read the raw input, so that a mistake in one field does not hide a conflict between two others.
  const problems = [...(parsed.ok ? [] : parsed.problems), ...leftoverTokens(input, []), ...conflicts(input)];
  return problems.length ? { ok: false, problems } : parsed;
}

/** Parses a route from a file. Without an id it gets one from its name, so that its claims survive a restart. */
export function parseFileRoute(input: unknown): Parsed<Route> {
  const parsed = parseRoute(input);
  return parsed.ok ? { ok: true, value: { id: idFromName('rt', parsed.value.name), ...parsed.value } } : parsed;
}

/**
 * A comment or similar trigger fires per change by default, since asking twice expects two answers. So does a guard
 * with only `trust`.
 */
function withDefaultGuard(input: unknown): unknown {
  if (!isObject(input) || Array.isArray(input)) return input;
  const { guard = { trust: undefined } } = input;
  const refire = isOccurrenceTrigger(valueAt(input, 'trigger.type')) ? 'per-change' : 'once';
  return isObject(guard) && 'trust' in guard ? { ...input, guard: { refire, ...(input.guard as object) } } : input;
}

export function* leftoverTokens(value: unknown, path: Path): Generator<Problem> {
  if (typeof value === 'string') {
    const token = TEMPLATE_TOKEN.exec(value)?.[0];
    if (token) yield { path, message: `still holds the template token ${token}. Fill it in, or lower-case it` };
  } else if (isObject(value) && path.length < DEEPEST_FIELD) {
    for (const [key, child] of Object.entries(value)) {
      yield* leftoverTokens(child, [...path, Array.isArray(value) ? Number(key) : key]);
    }
  }
}
