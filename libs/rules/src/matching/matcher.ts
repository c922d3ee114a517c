import type { Changes, Item, Occurrence } from '../item.js';
import type { Route, TriggerType } from '../route/route-schema.js';
import type { Clause, RequiredNames } from './clause.js';
import { eventClauses } from './event-clauses.js';
import { stateClauses } from './state-clauses.js';

/** One clause's answer, in words that a person can check. */
export interface Verdict {
  clause: string;
  expected: string;
  actual: string;
  passed: boolean;
}

/** What a route is matched against. `changes` is null for backlog, which has no transitions. */
export interface MatchInput {
  type: TriggerType;
  item: Item;
  changes: Changes | null;
  occurrences?: (Occurrence & { trusted: boolean })[] | undefined;
  /** A generic webhook's body. */
  payload?: unknown;
}

/** Whether any change of an item raises this trigger. Each other trigger stands for one particular event. */
export const isChangeTrigger = (type: TriggerType) => ['ticket', 'pr_event', 'pr_review_requested'].includes(type);

function judge<Subject>(clauses: Clause<Subject>[], subject: Subject): Verdict[] {
  const shown = clauses.filter((clause) => !clause.isImplied || !clause.passes(subject));
  return shown.map((clause) => ({
    clause: clause.name,
    expected: clause.expected,
    actual: clause.actual(subject),
    passed: clause.passes(subject),
  }));
}

/** A route's clauses, prepared once. `matches` and `verdicts` use the same clauses, so they cannot disagree. */
export class Matcher {
  /** Whether the route waits for something to happen, and does not only ask how the item stands. */
  readonly needsTransition: boolean;
  private readonly state: Clause<Item>[];
  private readonly event: Clause<MatchInput>[];

  constructor(readonly route: Route) {
    this.state = stateClauses(route);
    this.event = eventClauses(route);
    this.needsTransition = this.event.length > 0 || !isChangeTrigger(route.trigger.type);
  }

  /** An input that fails any of these cannot match. */
  needs(): (RequiredNames<MatchInput> & { clause: string })[] {
    return [
      ...this.event.flatMap(({ name, needs = [] }) => needs.map((need) => ({ ...need, clause: name }))),
      ...this.state.flatMap(({ name, needs = [] }) =>
        needs.map((need) => ({
          clause: name,
          names: need.names,
          valuesOf: ({ item }: MatchInput) => need.valuesOf(item),
        })),
      ),
    ];
  }

  /** Whether the item, as it is now, passes the route's clauses. Clauses about the event are ignored. */
  holds(item: Item): boolean {
    return this.state.every((clause) => clause.passes(item));
  }

  matches(matchInput: MatchInput): boolean {
    return (
      matchInput.type === this.route.trigger.type &&
      this.event.every((clause) => clause.passes(matchInput)) &&
      this.holds(matchInput.item)
    );
  }

  verdicts(matchInput: MatchInput): Verdict[] {
    const [expected, actual] = [this.route.trigger.type, matchInput.type];
    return [
      { clause: 'trigger.type', expected, actual, passed: actual === expected },
      ...judge(this.state, matchInput.item),
      ...judge(this.event, matchInput),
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
