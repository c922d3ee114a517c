import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { truncate } from './text.js';

export type Path = readonly (string | number)[];

export interface Problem {
  path: Path;
  message: string;
}

export type Parsed<T> = { ok: true; value: T } | { ok: false; problems: Problem[] };

export const nonBlank = (max: number) => z.string().max(max).regex(/\S/, 'must not be blank');

export function formatPath(path: Path): string {
  return path.map((part, index) => (typeof part === 'number' ? `[${part}]` : index ? `.${part}` : part)).join('');
}

export function formatProblem({ path, message }: Problem): string {
  return path.length ? `${formatPath(path)}: ${message}` : message;
}

export function under(prefix: Path, problems: Problem[]): Problem[] {
  return problems.map(({ path, message }) => ({ path: [...prefix, ...path], message }));
}

/** ` Did you mean "x"?` when one of `known` is near enough, else nothing. */
export function suggest(name: string, known: readonly string[]): string {
  if (!known.length || name.length > 100) return '';
  const typed = name.toLowerCase();
  const lowered = known.map((candidate) => candidate.toLowerCase());
  const nearest = closest(typed, lowered);
  const found =
    distance(typed, nearest) <= Math.max(2, typed.length / 3)
      ? nearest
      : lowered.find((candidate) => candidate.startsWith(typed) || typed.startsWith(candidate));
  return found ? ` Did you mean "${known[lowered.indexOf(found)]}"?` : '';
}

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  object: 'an object',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      // zod reports all unknown keys as one issue. Each gets a line here, and `parseWith` splits them again.
      return issue.keys.map((key) => `is not a known field.${suggest(key, known)}`).join('\n');
    }
    case 'invalid_type':
      return issue.input === undefined ? 'is required' : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value': {
      const values = issue.values.map(String);
      const hint = typeof issue.input === 'string' ? suggest(issue.input, values) : '';
      return `must be one of ${values.join(', ')}.${hint}`;
    }
    case 'invalid_key':
      return issue.issues[0]?.message;
    case 'too_big':
      return `must be at most ${issue.maximum.toLocaleString('en-US')}${unitOf(issue.origin)}`;
    case 'invalid_format':
      return issue.format === 'url' ? 'must be a web address' : 'is not in the right form';
    case 'too_small':
      if (issue.inclusive === false) return `must be more than ${issue.minimum}`;
      return issue.minimum === 1 && unitOf(issue.origin)
        ? 'must not be empty'
        : `must be at least ${issue.minimum}${unitOf(issue.origin)}`;
    default:
      return undefined;
  }
}

function unitOf(origin: string): string {
  return { string: ' characters', array: ' entries' }[origin] ?? '';
}

/** Validates and reports every problem by path. */
export function parseWith<Schema extends z.ZodType>(schema: Schema, input: unknown): Parsed<z.output<Schema>> {
  const result = schema.safeParse(input, { error: describeIssue });
  if (result.success) return { ok: true, value: result.data };
  const problems = result.error.issues.flatMap((issue): Problem[] => {
    const path = issue.path.map((part) => (typeof part === 'number' ? part : String(part)));
    if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }];
    const messages = issue.message.split('\n');
    return issue.keys.map((key, index) => ({
      path: [...path, truncate(key, 200)],
      message: messages[index] ?? issue.message,
    }));
  });
  return { ok: false, problems };
}

/** Parses every entry, and refuses two with one id. */
export function parseList<T extends { id: string }>(
  entries: unknown[],
  parse: (entry: unknown) => Parsed<T>,
): Parsed<T[]> {
  const problems: Problem[] = [];
  const firstIndex = new Map<string, number>();
  const values = entries.flatMap((entry, index) => {
    const parsed = parse(entry);
    if (!parsed.ok) problems.push(...under([index], parsed.problems));
    else if (!firstIndex.has(parsed.value.id)) firstIndex.set(parsed.value.id, index);
    else {
      const message = `has the same id (or, without one, the same name) as entry [${firstIndex.get(parsed.value.id)}]`;
      problems.push({ path: [index], message });
    }
    return parsed.ok ? [parsed.value] : [];
  });
  return problems.length ? { ok: false, problems } : { ok: true, value: values };
}

/** Returns all the values if every part is valid, and otherwise the problems of all parts. */
export function allParsed<Values extends object>(parts: {
  [Name in keyof Values]: Parsed<Values[Name]>;
}): Parsed<Values> {
  const entries = Object.entries<Parsed<unknown>>(parts);
  const problems = entries.flatMap(([, parsed]) => (parsed.ok ? [] : parsed.problems));
  if (problems.length) return { ok: false, problems };
  return {
    ok: true,
    value: Object.fromEntries(entries.map(([name, parsed]) => [name, parsed.ok && parsed.value])) as Values,
  };
}
