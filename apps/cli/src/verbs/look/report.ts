import type { ReportGroupDto, ReportItemDto } from '#sdk';
import {
  describeCost,
  describeCostPerMerged,
  describeRounds,
  describeShareMerged,
  OUTCOME_LABELS,
  reportHeadline,
  reportRemarks,
  whatToSayOf,
} from '#wording';
import { timeIn, wholeNumber, type Session, type Verb } from '../helpers/verb.js';

function itemTable({ out }: Session, items: ReportItemDto[]): string {
  return out.table(
    items,
    [
      ['item', (item) => item.ref],
      ['outcome', (item) => OUTCOME_LABELS[item.outcome]],
      ['pull request', (item) => item.pullRequest?.ref],
      ['cost', (item) => describeCost(item.costUsd, item.unpricedRuns)],
      ['title', (item) => item.title, 'clip'],
    ],
    (item) => {
      const { summary, needs } = whatToSayOf(item);
      return [summary, ...needs.map((need) => `NEEDS YOU: ${need}`)].join(' ');
    },
  );
}

function figuresTable({ out }: Session, heading: string, groups: ReportGroupDto[]): string {
  return out.table(groups, [
    [heading, (group) => group.name, 'clip'],
    ['items', (group) => group.items],
    ['merged', describeShareMerged],
    ['rounds', describeRounds],
    ['to merge', ({ medianSecondsToMerge: seconds }) => (seconds === null ? null : out.span(seconds))],
    ['cost', (group) => describeCost(group.costUsd, group.unpricedRuns)],
    ['per merge', describeCostPerMerged],
  ]);
}

async function report(session: Session, { since, limit }: { since: string; limit?: number }): Promise<void> {
  const { api, out } = session;
  const made = await api.getReport({ query: { since: await timeIn(since, '--since', 'ago'), limit } });
  const { items, totals, routes, agents } = made;
  const spent = describeCost(totals.period.costUsd, totals.period.unpricedRuns);
  const period = out.duration(made.since, made.until);
  out.result(made, () => [
    `${reportHeadline(totals)} in the last ${period}.${spent ? ` Spent: ${spent}.` : ''}`,
    itemTable(session, items),
    reportRemarks(totals, items.length).join('\n'),
    figuresTable(session, 'route', routes),
    figuresTable(session, 'agent', agents),
  ]);
}

export function reportVerb(program: Verb): void {
  program
    .apiVerb('report', 'say what became of each item, what needs you, and what it cost', report)
    .option('--since <time>', 'such as 12h or 7d, or an ISO time; at most 92 days ago', '24h')
    .option('--limit <count>', 'how many items to show, up to 10,000; 200 by default', wholeNumber(1, 10_000));
}
