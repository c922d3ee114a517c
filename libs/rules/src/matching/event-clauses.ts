import { targetAccountOf } from '../accounts.js';
import { commandArguments, mentionsIn } from '../comments.js';
import { plainLabels, type Occurrence } from '../item.js';
import { textOf, valueAt } from '../payload.js';
import type { RouteDraft } from '../route/route-schema.js';
import { truncate } from '../text.js';
import { loginClause, patternClause, setClause, type Clause } from './clause.js';
import type { MatchInput } from './matcher.js';

export const TRANSITION_CLAUSES = ['labelsAdded', 'labelsRemoved', 'assigneesAdded', 'reviewersAdded'] as const;

function transitionClauses({ match }: RouteDraft): Clause<MatchInput>[] {
  return TRANSITION_CLAUSES.flatMap((name) => {
    const namesIn = ({ changes }: MatchInput) =>
      name.startsWith('labels') ? plainLabels(changes?.[name] ?? []) : (changes?.[name] ?? []);
    const clauseOf = name.startsWith('labels') ? setClause : loginClause;
    return clauseOf(`match.${name}`, match[name], namesIn).map((clause) => ({
      ...clause,
      passes: (matchInput: MatchInput) => matchInput.changes !== null && clause.passes(matchInput),
      actual: (matchInput: MatchInput) =>
        matchInput.changes ? clause.actual(matchInput) : 'backlog, which has no transitions',
    }));
  });
}

/** A message in an agent's own channel mentions that agent. */
const addresseesOf = ({ type, label, body }: Occurrence) => [
  ...mentionsIn(body),
  ...(type === 'message' && label.startsWith('@') ? [label.slice(1)] : []),
];

function occurrenceClauses({ trigger, match, target }: RouteDraft): Clause<Occurrence>[] {
  const { command } = match;
  const account = trigger.type === 'comment' ? targetAccountOf(target.agentRef) : undefined;
  const mention = account && { any: [account.id.replace(/\[bot\]$/, '')] };
  const commandClause: Clause<Occurrence> = {
    name: 'match.command',
    expected: `a line that starts with ${command}`,
    passes: ({ body }) => commandArguments(body, command ?? '') !== undefined,
    actual: ({ body }) => truncate(body, 200),
  };
  return [
    ...(command ? [commandClause] : []),
    ...setClause<Occurrence>(`target.agentRef.${account?.fields.id.name}`, mention, ({ body }) => mentionsIn(body)),
    ...loginClause<Occurrence>('match.mentions', match.mentions, addresseesOf),
    ...setClause<Occurrence>('match.channel', match.channel, ({ label }) =>
      label.startsWith('@') ? [label] : [label, `#${label}`],
    ),
    ...patternClause<Occurrence>('match.commentMatches', match.commentMatches, ({ body }) => body),
    ...setClause<Occurrence>('match.reviewState', match.reviewState, ({ label }) => [label]),
    ...setClause<Occurrence>('match.checkName', match.checkName, ({ label }) => [label]),
  ];
}

/** What the route asks of the change, comment or delivery itself. */
export function eventClauses(route: RouteDraft): Clause<MatchInput>[] {
  return [
    ...transitionClauses(route),
    // A request may have gathered several occurrences, each of which matched.
    ...occurrenceClauses(route).map((clause) => ({
      ...clause,
      needs: (clause.needs ?? []).map((need) => ({
        names: need.names,
        valuesOf: ({ occurrences = [] }: MatchInput) => occurrences.flatMap((occurrence) => need.valuesOf(occurrence)),
      })),
      passes: ({ occurrences = [] }: MatchInput) => occurrences.some((occurrence) => clause.passes(occurrence)),
      actual: ({ occurrences = [] }: MatchInput) =>
        occurrences.map((occurrence) => clause.actual(occurrence)).at(-1) ?? 'none',
    })),
    ...Object.entries(route.match.payload ?? {}).flatMap(([path, clause]) =>
      setClause<MatchInput>(`match.payload.${path}`, clause, ({ payload }) =>
        [valueAt(payload, path)].flat().map(textOf),
      ),
    ),
  ];
}
