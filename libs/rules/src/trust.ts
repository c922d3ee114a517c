import { descriptionOf } from '#descriptions';
import { targetAccountOf } from './accounts.js';
import { factKey, type Act, type Authorship } from './authorship.js';
import { withPlainLogins } from './matching/clause.js';
import type { MatchInput } from './matching/matcher.js';
import type { Route, SetClause } from './route/route-schema.js';
import { includesName } from './text.js';

type ListField = 'labels' | 'assignees' | 'reviewers';

/** Whether someone without a role can open an item of this source, or comment on one. */
export const admitsStrangers = ({ item }: Pick<MatchInput, 'item'>) =>
  descriptionOf(item.provider)?.trust.who === 'roles';

/**
 * Finds the action that fired the route: the latest of those that its clauses needed. Other actions do not count, so a
 * maintainer who changes something else approves nothing.
 */
export function triggeringAction(
  { match, target, trigger }: Route,
  { item, changes, occurrences }: MatchInput,
  { author, facts }: Authorship,
): Act {
  const comments = occurrences?.filter(({ type }) => type !== 'check_failed') ?? [];
  const comment = comments.find(({ trusted }) => !trusted) ?? comments.at(-1);
  if (comment) return { by: comment.author, trusted: comment.trusted, order: 0 };
  if (trigger.type === 'pr_merged') return facts.state ?? author;

  const needed = (clause: SetClause | undefined, field: ListField, present: string[] = [], added = true): Act[] => {
    const actsFor = (names: string[] = []) =>
      names
        .filter((name) => includesName(present, name))
        .map((name) => facts[factKey({ field, name, added })] ?? author);
    const named = field === 'labels' ? clause : withPlainLogins(clause);
    return [...actsFor(named?.all), ...preferTrusted(actsFor(named?.any))];
  };
  const transitions = [
    ...needed(match.labelsAdded, 'labels', changes?.labelsAdded),
    ...needed(match.labelsRemoved, 'labels', changes?.labelsRemoved, false),
    ...needed(match.assigneesAdded, 'assignees', changes?.assigneesAdded),
    ...needed(match.reviewersAdded, 'reviewers', changes?.reviewersAdded),
  ];
  const login = { any: [targetAccountOf(target.agentRef)?.id ?? []].flat() };
  const anyReviewer = { any: trigger.type === 'pr_review_requested' && !login.any.length ? item.reviewers : [] };
  const stateActs = [
    ...needed(match.labels, 'labels', item.labels),
    ...needed(match.assignees, 'assignees', item.assignees),
    ...needed(match.reviewers ?? anyReviewer, 'reviewers', item.reviewers),
    ...preferTrusted([...needed(login, 'reviewers', item.reviewers), ...needed(login, 'assignees', item.assignees)]),
  ];
  const act = latest(transitions) ?? latest(stateActs) ?? (match.state ? facts.state : undefined) ?? author;
  // A label approves the commit that was there, and not what a stranger pushes afterwards.
  const push = trigger.type === 'check_failed' ? facts.headSha : undefined;
  return push && !push.trusted && push.order > act.order ? push : act;
}

const latest = (acts: Act[]) => acts.toSorted((a, b) => a.order - b.order).at(-1);

/** When any one of the acts would satisfy the clause, a trusted one is preferred. */
function preferTrusted(acts: Act[]): Act[] {
  const act = latest(acts.filter(({ trusted }) => trusted)) ?? latest(acts);
  return act ? [act] : [];
}

export function describeStranger(by: string | null, { item }: Pick<MatchInput, 'item'>): string {
  if (!by) return 'the tracker does not say who triggered it';
  const trust = descriptionOf(item.provider)?.trust;
  return `${by} triggered it, and has neither ${trust?.who === 'roles' ? trust.role : 'a role'} nor more`;
}
