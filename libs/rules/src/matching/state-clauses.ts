import { projectIdsOf } from '#wording';
import { targetAccountOf } from '../accounts.js';
import { BEAD_TYPES_WITHOUT_WORK } from '../beads.js';
import { plainLabels, type Item } from '../item.js';
import type { RouteDraft } from '../route/route-schema.js';
import { normalizeName, includesName } from '../text.js';
import {
  branchClause,
  equalsClause,
  listed,
  loginClause,
  onceKnown,
  patternClause,
  setClause,
  type Clause,
} from './clause.js';

/** These triggers call an agent to its own pull request, so it need not be assigned to it. */
const AUTHOR_TRIGGERS = ['pr_review', 'check_failed', 'pr_merged'];

function targetClauses({ trigger, target }: RouteDraft): Clause<Item>[] {
  const account = targetAccountOf(target.agentRef);
  if (!account) return [];
  const { id, host, fields } = account;
  const name = `target.agentRef.${fields.id.name}`;
  if (fields.kind === 'member') {
    return [
      ...equalsClause<Item>(`target.agentRef.${fields.host.name}`, host ?? undefined, (item) => item.workspaceId),
      {
        name,
        expected: `${id} as the assignee or the delegate`,
        needs: [{ names: [normalizeName(id)], valuesOf: (item) => item.assignees }],
        passes: (item) => item.assignees.includes(id),
        actual: (item) => listed(item.assignees),
      },
    ];
  }
  // A comment involves the agent by mentioning it.
  if (trigger.type === 'comment') return [];
  const withAuthor = AUTHOR_TRIGGERS.includes(trigger.type);
  const involved = (item: Item) => [...(withAuthor ? [item.author] : item.reviewers), ...item.assignees];
  return [
    {
      name,
      expected: `${id} as ${withAuthor ? 'the author' : 'a pending reviewer'} or an assignee`,
      needs: [{ names: [normalizeName(id)], valuesOf: involved }],
      passes: (item) => includesName(involved(item), id),
      actual: (item) => listed(involved(item)),
    },
  ];
}

/** A `ticket` route claims and closes its bead, so it takes an epic or similar only if it names that type. */
function typeClauses({ trigger, match: { issueType } }: RouteDraft): Clause<Item>[] {
  const written = setClause<Item>('match.issueType', issueType, (item) => [item.issueType ?? '']);
  if (trigger.type !== 'ticket' || issueType?.any?.length || issueType?.all?.length) return written;
  const isWork: Clause<Item> = {
    name: 'work',
    expected: 'a type of bead that is work, or one that match.issueType names',
    isImplied: true,
    passes: (item) => !item.issueType || !includesName(BEAD_TYPES_WITHOUT_WORK, item.issueType),
    actual: (item) => item.issueType ?? 'none',
  };
  return [...written, isWork];
}

function projectClause(route: RouteDraft): Clause<Item> {
  const ids = projectIdsOf(route);
  return {
    name: 'trigger.projectId',
    expected: `${ids.length > 1 ? 'one of ' : ''}${listed(ids)}`,
    passes: (item) => ids.includes(item.projectId),
    actual: (item) => item.projectId || 'none',
  };
}

/** An empty author is known: the tracker says that no person opened the item. Every pull request has a branch. */
function originClauses({ match }: RouteDraft): Clause<Partial<Item>>[] {
  return [
    ...onceKnown<Partial<Item>>(
      loginClause('match.author', match.author, ({ author = '' }) => [author]),
      ({ author }) => author !== undefined,
    ),
    ...onceKnown<Partial<Item>>(
      branchClause('match.headBranch', match.headBranch, ({ headBranch = '' }) => headBranch),
      ({ kind, headBranch }) => kind === 'issue' || !!headBranch,
    ),
  ];
}

/** What the route asks of an item as it stands. */
export function stateClauses(route: RouteDraft): Clause<Item>[] {
  const { enabled, trigger, match, execution } = route;
  const takesClosed = trigger.type === 'pr_merged' || Object.values(match.state ?? {}).some((names) => names.length);
  const clauses: (Clause<Item> | false)[] = [
    !enabled && { name: 'enabled', expected: 'true', passes: () => false, actual: () => 'false' },
    projectClause(route),
    ...equalsClause<Item>('trigger.provider', trigger.provider, (item) => item.provider),
    trigger.type === 'pr_review_requested' && {
      name: 'trigger.reviewers',
      expected: 'a pending reviewer',
      passes: (item) => item.reviewers.length > 0,
      actual: (item) => listed(item.reviewers),
    },
    (!takesClosed || execution.requireRepository === true) && {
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
    ...targetClauses(route),
    ...setClause<Item>('match.labels', match.labels, (item) => plainLabels(item.labels)),
    ...loginClause<Item>('match.assignees', match.assignees, (item) => item.assignees),
    ...loginClause<Item>('match.reviewers', match.reviewers, (item) => item.reviewers),
    ...setClause<Item>('match.state', match.state, (item) => [item.state]),
    ...typeClauses(route),
    ...originClauses(route),
    ...branchClause<Item>('match.baseBranch', match.baseBranch, (item) => item.baseBranch),
    ...equalsClause<Item>('match.isDraft', match.isDraft, (item) => item.isDraft),
    ...patternClause<Item>('match.titleMatches', match.titleMatches, (item) => item.title),
    ...patternClause<Item>('match.bodyMatches', match.bodyMatches, (item) => item.body),
  ];
  return clauses.filter((clause) => clause !== false);
}
