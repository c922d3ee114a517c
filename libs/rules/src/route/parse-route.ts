import { idFromName } from '../ids.js';
import { isMarker } from '../markers.js';
import { parseWith, type Parsed, type Path, type Problem } from '../problems.js';
import { includesName, messageOf } from '../text.js';
import { compilePattern } from './pattern.js';
import { ROUTE_LIMITS, routeSchema, type Route, type RouteDraft } from './route-schema.js';

/** Two letters or more, so `Promise<T>` is prose, and not after `(?`, which names a regex group. */
const TEMPLATE_TOKEN = /(?<!\(\?)<[A-Z_]{2,}>/;

/** Deeper than any route field. What lies below is refused by the schema anyway. */
const DEEPEST_FIELD = 6;

/** Fills the defaults, or reports every problem by path. */
export function parseRoute(input: unknown): Parsed<RouteDraft> {
  const parsed = parseWith(routeSchema, input);
  // These read the raw input, so that a mistake in one field does not hide a conflict between two others.
  const problems = [
    ...(parsed.ok ? [] : parsed.problems),
    ...leftoverTokens(input, []),
    ...[targetProblems, matchProblems, outcomeProblems, guardProblems].flatMap((check) => [...check(reader(input))]),
  ];
  return problems.length ? { ok: false, problems } : parsed;
}

/** A route in a file. Without an id it gets one from its name, so that its claims survive a restart. */
export function parseFileRoute(input: unknown): Parsed<Route> {
  const parsed = parseRoute(input);
  return parsed.ok ? { ok: true, value: { id: idFromName('rt', parsed.value.name), ...parsed.value } } : parsed;
}

type Read = (...path: string[]) => unknown;

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function reader(input: unknown): Read {
  return (...path) => path.reduce((value, key) => (isObject(value) ? value[key] : undefined), input);
}

function* leftoverTokens(value: unknown, path: Path): Generator<Problem> {
  if (typeof value === 'string') {
    const token = TEMPLATE_TOKEN.exec(value)?.[0];
    if (token) yield { path, message: `still holds the template token ${token}. Fill it in, or lower-case it` };
  } else if (isObject(value) && path.length < DEEPEST_FIELD) {
    for (const [key, child] of Object.entries(value)) {
      yield* leftoverTokens(child, [...path, Array.isArray(value) ? Number(key) : key]);
    }
  }
}

function* targetProblems(read: Read): Generator<Problem> {
  const path = ['target', 'agentRef'];
  const agentRef = read(...path);
  if (!isObject(agentRef)) return;
  if (agentRef.profile === undefined && agentRef.githubLogin === undefined) {
    yield { path, message: 'needs a profile or a githubLogin' };
  }
  const type = read('trigger', 'type');
  const onGithub = type === 'ticket' ? read('trigger', 'provider') === 'github' : type !== 'manual';
  if (agentRef.githubLogin !== undefined && !onGithub) {
    yield {
      path: [...path, 'githubLogin'],
      message: 'needs a pull request trigger, or a ticket trigger with provider "github"',
    };
  }
}

function* matchProblems(read: Read): Generator<Problem> {
  for (const clause of ['isDraft', 'baseBranch']) {
    if (read('trigger', 'type') === 'ticket' && read('match', clause) !== undefined) {
      yield { path: ['match', clause], message: 'applies to pull requests only, not to a ticket trigger' };
    }
  }
  for (const clause of ['titleMatches', 'bodyMatches']) {
    const source = read('match', clause);
    if (typeof source !== 'string' || source.length > ROUTE_LIMITS.pattern) continue;
    try {
      compilePattern(source);
    } catch (error) {
      yield { path: ['match', clause], message: `is not a usable pattern: ${messageOf(error)}` };
    }
  }
}

function* outcomeProblems(read: Read): Generator<Problem> {
  const listed = (key: string) => {
    const list = read('outcome', 'labels', key);
    return Array.isArray(list) ? list.slice(0, 500).map((label) => (typeof label === 'string' ? label : '')) : [];
  };
  const added = listed('add');
  for (const key of ['add', 'remove']) {
    for (const [index, label] of listed(key).entries()) {
      const path = ['outcome', 'labels', key, index];
      if (isMarker(label)) yield { path, message: `"${label}" is a marker, which only the guard writes` };
      else if (key === 'remove' && label && includesName(added, label)) {
        yield { path, message: `"${label}" is both added and removed` };
      }
    }
  }
}

function* guardProblems(read: Read): Generator<Problem> {
  if (read('guard', 'refire') === 'per-change' && read('guard', 'markers') === false) {
    yield { path: ['guard', 'markers'], message: 'must be true when refire is "per-change"' };
  }
}
