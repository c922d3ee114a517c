import { counted } from './text.js';

/** What can become of an item, in the order in which a report lists them. */
export const OUTCOME_LABELS = {
  question: 'Question',
  stuck: 'Stuck',
  failed: 'Failed',
  pull_request: 'Pull request',
  held: 'Held',
  merged: 'Merged',
  done: 'Done',
  working: 'Working',
  waiting: 'Waiting',
  closed: 'Closed',
  canceled: 'Canceled',
  dropped: 'Dropped',
};

export type Outcome = keyof typeof OUTCOME_LABELS;

export const OUTCOMES = Object.keys(OUTCOME_LABELS) as Outcome[];

export const formatDollars = (dollars: number) =>
  dollars > 0 && dollars < 0.005 ? '<$0.01' : dollars.toLocaleString('en', { style: 'currency', currency: 'USD' });

/** An unknown cost is never shown as $0, nor a partly known one as exact. Null when nothing was spent. */
export function describeCost(costUsd: number | null, unpricedRuns: number): string | null {
  if (!unpricedRuns) return costUsd === null ? null : formatDollars(costUsd);
  return costUsd && costUsd >= 0.005 ? `at least ${formatDollars(costUsd)}` : 'unknown';
}

interface Figures {
  pullRequests: number;
  merged: number;
  meanRounds: number | null;
  costPerMergedUsd: number | null;
  unpricedRuns: number;
}

/** Such as `75% (3 of 4)`. It is rounded down, so that 100% means all. */
export const describeShareMerged = ({ merged, pullRequests }: Figures) =>
  pullRequests ? `${Math.floor((100 * merged) / pullRequests)}% (${merged} of ${pullRequests})` : null;

export const describeRounds = ({ meanRounds }: Figures) => meanRounds?.toFixed(1) ?? null;

export const describeCostPerMerged = ({ merged, costPerMergedUsd, unpricedRuns }: Figures) =>
  merged ? describeCost(costPerMergedUsd, unpricedRuns) : null;

interface Totals {
  items: number;
  needingPerson: number;
  otherNeeds: number;
  itemsLeftOut: number;
  outcomes: { outcome: Outcome; items: number }[];
  period: { withoutItem: number; failedWithoutItem: number };
}

/** Such as `10 items, 2 need you, 6 merged`. */
export function reportHeadline({ items, needingPerson, outcomes }: Totals): string {
  if (!items) return 'No item was worked on';
  const parts = outcomes.flatMap(({ outcome, items }) =>
    ['failed', 'merged', 'done'].includes(outcome) ? `${items} ${outcome}` : [],
  );
  const needs = needingPerson ? `${needingPerson} ${needingPerson === 1 ? 'needs' : 'need'} you` : [];
  return [counted(items, 'item'), needs, parts].flat().join(', ');
}

/** Sentences on what a report's rows do not show. `shown` is the number of rows. */
export function reportRemarks({ items, otherNeeds, itemsLeftOut, period }: Totals, shown: number): string[] {
  const failed = period.failedWithoutItem ? `, and ${period.failedWithoutItem} of them failed` : '';
  return [
    items > shown && `${counted(items - shown, 'more item')} ${items - shown === 1 ? 'is' : 'are'} not shown.`,
    itemsLeftOut > 0 && `The figures leave out ${counted(itemsLeftOut, 'older item')}. Choose a shorter period.`,
    otherNeeds > 0 && `${counted(otherNeeds, 'other thing')} ${otherNeeds === 1 ? 'needs' : 'need'} you.`,
    period.withoutItem > 0 && `${counted(period.withoutItem, 'run')} had no item${failed}.`,
  ].filter((remark) => remark !== false);
}

/** A row's sentences. What an item needs is often the very reason in its summary, and is then said only once. */
export function whatToSayOf(item: { summary: string; needs: { detail: string }[] }) {
  const needs = item.needs.map(({ detail }) => detail);
  const repeated = needs.find((need) => item.summary.endsWith(` ${need}`));
  return { summary: repeated ? item.summary.slice(0, -repeated.length - 1) : item.summary, needs };
}
