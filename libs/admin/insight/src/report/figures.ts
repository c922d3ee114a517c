import type { ItemFacts, Owners, PullFacts, Spending } from './item-facts.js';
import type { ReportCostDto, ReportFiguresDto } from './report.dto.js';

export const sumOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

/** Sums of binary fractions would otherwise show as 0.30000000000000004. */
const rounded = (value: number) => Number(value.toFixed(8));

const ratio = (amount: number | null, count: number) => (amount === null || !count ? null : rounded(amount / count));

function medianOf(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice(Math.floor((sorted.length - 1) / 2), Math.floor(sorted.length / 2) + 1);
  return ratio(sumOf(middle), middle.length);
}

export function costOf(spending: Spending[]): ReportCostDto {
  const known = spending.flatMap(({ costUsd }) => costUsd ?? []);
  return {
    costUsd: known.length ? rounded(sumOf(known)) : null,
    unpricedRuns: sumOf(spending.map(({ unpricedRuns }) => unpricedRuns)),
  };
}

type Work = { spending: Spending[]; pulls: PullFacts[] };

/** `items` has one entry for each item. */
export function figuresOf(items: Work[]): ReportFiguresDto {
  const cost = costOf(items.flatMap(({ spending }) => spending));
  const pulls = items.flatMap(({ pulls }) => pulls).filter(({ state }) => state);
  const merged = pulls.filter(({ state }) => state === 'merged');
  const rounds = pulls.flatMap(({ rounds }) => rounds ?? []);
  return {
    items: items.length,
    pullRequests: pulls.length,
    merged: merged.length,
    open: pulls.filter(({ state }) => state === 'open').length,
    shareMerged: ratio(merged.length, pulls.length),
    meanRounds: ratio(sumOf(rounds), rounds.length),
    medianSecondsToMerge: medianOf(merged.flatMap(({ secondsToMerge }) => secondsToMerge ?? [])),
    costPerMergedUsd: ratio(cost.costUsd, merged.length),
    ...cost,
  };
}

/** The figures of each route or agent. An item that several have worked on gives each only its own runs and pull requests. */
export function figuresBy(owner: keyof Owners, items: ItemFacts[]): (ReportFiguresDto & { id: string })[] {
  const groups = new Map<string, Work[]>();
  for (const { spending, pulls } of items) {
    for (const id of new Set([...spending, ...pulls].map((part) => part[owner]))) {
      const isOwn = (part: Owners) => part[owner] === id;
      if (!groups.has(id)) groups.set(id, []);
      groups.get(id)!.push({ spending: spending.filter(isOwn), pulls: pulls.filter(isOwn) });
    }
  }
  return [...groups].map(([id, work]) => ({ id, ...figuresOf(work) }));
}
