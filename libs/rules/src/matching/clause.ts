import { branchGlob } from '../route/branch-globs.js';
import { compilePattern, type Pattern } from '../route/pattern.js';
import type { SetClause } from '../route/route-schema.js';
import { normalizeName, plainLogin, truncate } from '../text.js';

/** A clause cannot pass unless one of `names`, which are normalised, is among the subject's values. */
export interface RequiredNames<Subject> {
  names: string[];
  valuesOf(subject: Subject): string[];
}

/** One test of a route, which can also say in words what it wants and what it found. */
export interface Clause<Subject> {
  name: string;
  expected: string;
  /** Used by `MatcherIndex`. Within one trigger type, clauses of one name must read the same values. */
  needs?: RequiredNames<Subject>[];
  /** Set on a clause that the route did not write. Its verdict is shown only when it fails. */
  isImplied?: boolean;
  passes(subject: Subject): boolean;
  actual(subject: Subject): string;
}

export const listed = (names: readonly string[]) => truncate(names.filter(Boolean).join(', '), 500) || 'none';

const ANYTHING = 'anything';

function describeSet({ any, all, none }: SetClause): string {
  const parts = Object.entries({ any, all, none }).flatMap(([operator, names]) =>
    names?.length ? [`${operator} of ${names.join(', ')}`] : [],
  );
  return parts.join('; ') || ANYTHING;
}

/**
 * Like `patternClause` and `equalsClause`, this returns an empty list when the route leaves the clause out.
 * `globOf` gives the test for a name that stands for many values.
 */
export function setClause<Subject>(
  name: string,
  clause: SetClause | undefined,
  valuesOf: (subject: Subject) => string[],
  globOf?: (name: string) => ((value: string) => boolean) | undefined,
) {
  if (!clause) return [];
  const [any = [], all = [], none = []] = [clause.any, clause.all, clause.none].map((names) =>
    names?.map(normalizeName),
  );
  const globs = globOf && new Map([...any, ...all, ...none].map((one) => [one, globOf(one)]));
  const made: Clause<Subject> = {
    name,
    expected: describeSet(clause),
    needs: [any, ...all.map((one) => [one])]
      .filter((names) => names.length && !names.some((one) => globs?.get(one)))
      .map((names) => ({ names, valuesOf })),
    passes(subject) {
      const present = valuesOf(subject).map(normalizeName);
      const has = (wanted: string) => {
        const glob = globs?.get(wanted);
        return glob ? present.some(glob) : present.includes(wanted);
      };
      return (!any.length || any.some(has)) && all.every(has) && !none.some(has);
    },
    actual: (subject) => listed(valuesOf(subject)),
  };
  return [made];
}

export function withPlainLogins({ any, all, none }: SetClause = {}): SetClause {
  return { any: any?.map(plainLogin), all: all?.map(plainLogin), none: none?.map(plainLogin) };
}

export function loginClause<Subject>(
  name: string,
  clause: SetClause | undefined,
  loginsOf: (subject: Subject) => string[],
) {
  return setClause<Subject>(name, clause && withPlainLogins(clause), (subject) => loginsOf(subject).map(plainLogin));
}

export function branchClause<Subject>(
  name: string,
  clause: SetClause | undefined,
  branchOf: (subject: Subject) => string,
) {
  return setClause<Subject>(name, clause, (subject) => [branchOf(subject)], branchGlob);
}

/** Fails the clause while its value is not known, since `none` would otherwise pass for the very value that it excludes. */
export function onceKnown<Subject>(clauses: Clause<Subject>[], isKnown: (subject: Subject) => boolean) {
  return clauses.map((clause): Clause<Subject> => ({
    ...clause,
    passes: (subject) => (isKnown(subject) ? clause.passes(subject) : clause.expected === ANYTHING),
    actual: (subject) => (isKnown(subject) ? clause.actual(subject) : 'not known'),
  }));
}

export function patternClause<Subject>(name: string, source: string | undefined, textOf: (subject: Subject) => string) {
  if (!source) return [];
  let pattern: Pattern | undefined;
  const made: Clause<Subject> = {
    name,
    expected: `/${source}/`,
    passes: (subject) => (pattern ??= compilePattern(source)).test(textOf(subject)),
    actual: (subject) => truncate(textOf(subject), 200),
  };
  return [made];
}

export function equalsClause<Subject>(
  name: string,
  wanted: string | boolean | undefined,
  valueOf: (subject: Subject) => string | boolean,
) {
  if (wanted === undefined) return [];
  const made: Clause<Subject> = {
    name,
    expected: String(wanted),
    passes: (subject) => valueOf(subject) === wanted,
    actual: (subject) => String(valueOf(subject)) || 'none',
  };
  return [made];
}
