import { plainLabels, type Changes, type Item } from './item.js';
import { compilePattern, type Pattern } from './route/pattern.js';
import type { Route, RouteDraft, SetClause, TriggerType } from './route/route-schema.js';
import { fold, includesName, truncate } from './text.js';

/** One clause's answer, in words that a person can check. */
export interface Verdict {
  clause: string;
  expected: string;
  actual: string;
  passed: boolean;
}

/** What a route is matched against. `changes` is null for backlog, which has no transitions. */
export interface Occasion {
  type: TriggerType;
  item: Item;
  changes: Changes | null;
}

interface Clause<Subject> {
  name: string;
  expected: string;
  passes(subject: Subject): boolean;
  actual(subject: Subject): string;
}

const TRANSITION_CLAUSES = ['labelsAdded', 'labelsRemoved', 'assigneesAdded', 'reviewersAdded'] as const;

const listed = (names: readonly string[]) => names.filter(Boolean).join(', ') || 'none';

function describeSet({ any, all, none }: SetClause): string {
  const parts = Object.entries({ any, all, none }).flatMap(([operator, names]) =>
    names?.length ? [`${operator} of ${names.join(', ')}`] : [],
  );
  return parts.join('; ') || 'anything';
}

function setTest({ any = [], all = [], none = [] }: SetClause): (names: readonly string[]) => boolean {
  const [anyOf, allOf, noneOf] = [any.map(fold), all.map(fold), none.map(fold)];
  return (names) => {
    const present = names.map(fold);
    const has = (name: string) => present.includes(name);
    return (!anyOf.length || anyOf.some(has)) && allOf.every(has) && !noneOf.some(has);
  };
}

function setClause(name: string, clause: SetClause | undefined, valuesOf: (item: Item) => string[]): Clause<Item>[] {
  if (!clause) return [];
  const test = setTest(clause);
  return [
    {
      name: `match.${name}`,
      expected: describeSet(clause),
      passes: (item) => test(valuesOf(item)),
      actual: (item) => listed(valuesOf(item)),
    },
  ];
}

function patternClause(name: string, source: string | undefined, textOf: (item: Item) => string): Clause<Item>[] {
  if (!source) return [];
  let pattern: Pattern | undefined;
  return [
    {
      name: `match.${name}`,
      expected: `/${source}/`,
      passes: (item) => (pattern ??= compilePattern(source)).test(textOf(item)),
      actual: (item) => truncate(textOf(item), 200),
    },
  ];
}

function equalsClause<T extends string | boolean>(name: string, wanted: T | undefined, valueOf: (item: Item) => T) {
  if (wanted === undefined) return [];
  const clause: Clause<Item> = {
    name,
    expected: String(wanted),
    passes: (item) => valueOf(item) === wanted,
    actual: (item) => String(valueOf(item)) || 'none',
  };
  return [clause];
}

function stateClauses({ enabled, trigger, match, target, execution }: RouteDraft): Clause<Item>[] {
  const { githubLogin } = target.agentRef;
  const namesState = Object.values(match.state ?? {}).some((names) => names.length);
  const involved = (item: Item) => [...item.reviewers, ...item.assignees];
  const clauses: (Clause<Item> | false)[] = [
    !enabled && { name: 'enabled', expected: 'true', passes: () => false, actual: () => 'false' },
    ...equalsClause('trigger.projectId', trigger.projectId, (item) => item.projectId),
    ...equalsClause<string>('trigger.provider', trigger.provider, (item) => item.provider),
    trigger.type === 'pr_review_requested' && {
      name: 'trigger.reviewers',
      expected: 'a pending reviewer',
      passes: (item) => item.reviewers.length > 0,
      actual: (item) => listed(item.reviewers),
    },
    (!namesState || execution.requireRepository === true) && {
      name: 'open',
      expected: execution.requireRepository ? 'an open item' : 'an open item, as the route has no state clause',
      passes: (item) => !item.isClosed,
      actual: (item) => (item.isClosed ? 'closed' : 'open'),
    },
    execution.requireRepository === true && {
      name: 'execution.requireRepository',
      expected: 'a known repository',
      passes: (item) => item.repository !== '',
      actual: (item) => item.repository || 'none',
    },
    githubLogin !== undefined && {
      name: 'target.agentRef.githubLogin',
      expected: `${githubLogin} as a pending reviewer or an assignee`,
      passes: (item) => includesName(involved(item), githubLogin),
      actual: (item) => listed(involved(item)),
    },
    ...setClause('labels', match.labels, (item) => plainLabels(item.labels)),
    ...setClause('assignees', match.assignees, (item) => item.assignees),
    ...setClause('reviewers', match.reviewers, (item) => item.reviewers),
    ...setClause('state', match.state, (item) => [item.state]),
    ...setClause('baseBranch', match.baseBranch, (item) => [item.baseBranch]),
    ...equalsClause('match.isDraft', match.isDraft, (item) => item.isDraft),
    ...patternClause('titleMatches', match.titleMatches, (item) => item.title),
    ...patternClause('bodyMatches', match.bodyMatches, (item) => item.body),
  ];
  return clauses.filter((clause) => clause !== false);
}

function transitionClauses({ match }: RouteDraft): Clause<Changes | null>[] {
  return TRANSITION_CLAUSES.flatMap((name): Clause<Changes | null>[] => {
    const clause = match[name];
    if (!clause) return [];
    const test = setTest(clause);
    const namesIn = (changes: Changes) => (name.startsWith('labels') ? plainLabels(changes[name]) : changes[name]);
    return [
      {
        name: `match.${name}`,
        expected: describeSet(clause),
        passes: (changes) => changes !== null && test(namesIn(changes)),
        actual: (changes) => (changes ? listed(namesIn(changes)) : 'backlog, which has no transitions'),
      },
    ];
  });
}

function judge<Subject>(clauses: Clause<Subject>[], subject: Subject): Verdict[] {
  return clauses.map((clause) => ({
    clause: clause.name,
    expected: clause.expected,
    actual: clause.actual(subject),
    passed: clause.passes(subject),
  }));
}

/** A route's clauses, prepared once. The quick answers and the explained one come from the same clauses. */
export class Matcher {
  private readonly state: Clause<Item>[];
  private readonly transitions: Clause<Changes | null>[];

  constructor(readonly route: Route) {
    this.state = stateClauses(route);
    this.transitions = transitionClauses(route);
  }

  /** Whether the route asks about a change, and not only about how the item stands. */
  get needsTransition(): boolean {
    return this.transitions.length > 0;
  }

  /** Whether everything but the transitions holds. */
  holds(item: Item): boolean {
    return this.state.every((clause) => clause.passes(item));
  }

  matches({ type, item, changes }: Occasion): boolean {
    return (
      type === this.route.trigger.type && this.transitions.every((clause) => clause.passes(changes)) && this.holds(item)
    );
  }

  verdicts({ type, item, changes }: Occasion): Verdict[] {
    const expected = this.route.trigger.type;
    return [
      { clause: 'trigger.type', expected, actual: type, passed: type === expected },
      ...judge(this.state, item),
      ...judge(this.transitions, changes),
    ];
  }
}

/** The events that a change of this item raises. A pull request's two are routed separately. */
export function triggersOf(item: Item): [TriggerType, ...TriggerType[]] {
  if (item.kind === 'issue') return ['ticket'];
  return item.reviewers.length ? ['pr_event', 'pr_review_requested'] : ['pr_event'];
}

/** The largest priority first, then the alphabetically first id. */
export function bySelectionOrder(a: Route, b: Route): number {
  return b.priority - a.priority || (a.id < b.id ? -1 : 1);
}

export function describeFailure({ clause, expected, actual }: Verdict): string {
  return `${clause} wants ${expected}; found ${actual}`;
}
