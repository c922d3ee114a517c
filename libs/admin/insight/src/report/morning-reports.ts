import { Injectable } from '@nestjs/common';
import { OUTCOMES } from '#wording';
import { Needs, type ListedNeed } from '../needs/needs.js';
import { costOf, figuresBy, figuresOf, sumOf } from './figures.js';
import type { ItemFacts } from './item-facts.js';
import { standingOf } from './outcome.js';
import { ReportReader } from './report-reader.js';
import { REPORT_LIMITS, type MorningReportDto, type ReportGroupDto, type ReportItemDto } from './report.dto.js';

const byName = (a: ReportGroupDto, b: ReportGroupDto) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id);

const mostPressingFirst = (a: ReportItemDto, b: ReportItemDto) =>
  Number(!a.needs.length) - Number(!b.needs.length) ||
  OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome) ||
  Number(b.updatedAt) - Number(a.updatedAt) ||
  a.ref.localeCompare(b.ref);

function rowOf(item: ItemFacts, needs: ListedNeed[]): ReportItemDto {
  const { ref, title, url, run, request, spending, updatedAt } = item;
  const [pull] = item.pulls;
  return {
    ref,
    title,
    url,
    ...standingOf(
      item,
      needs.map(({ kind }) => kind),
    ),
    pullRequest: pull ? { id: pull.id, ref: pull.ref, url: pull.url, state: pull.state, rounds: pull.rounds } : null,
    needs: needs.map(({ kind, id, detail, since }) => ({ kind, id, detail, since })),
    ...costOf(spending),
    runs: sumOf(spending.map(({ runs }) => runs)),
    runId: run?.id ?? null,
    requestId: request?.id ?? null,
    updatedAt,
  };
}

/** Says what became of each item that was worked on since some time. */
@Injectable()
export class MorningReports {
  constructor(
    private readonly needs: Needs,
    private readonly reader: ReportReader,
  ) {}

  async make(orgId: string, since: Date, mostRows: number): Promise<MorningReportDto> {
    const until = new Date();
    const { needsByItem, total: allNeeds } = await this.needsByItem(orgId);
    const { items, leftOut } = await this.reader.items(orgId, since, [...needsByItem.keys()]);
    const rows = items.map((item) =>
      rowOf(
        item,
        item.itemIds.flatMap((id) => needsByItem.get(id) ?? []),
      ),
    );

    const outcomes = OUTCOMES.map((outcome) => ({
      outcome,
      items: rows.filter((row) => row.outcome === outcome).length,
    }));
    const routes = figuresBy('routeId', items);
    const names = await this.reader.routeNames(
      orgId,
      routes.map(({ id }) => id),
    );
    const routeName = (id: string) => (id === 'manual' ? 'No route' : (names.get(id) ?? id));
    return {
      since,
      until,
      items: rows.sort(mostPressingFirst).slice(0, mostRows),
      totals: {
        ...figuresOf(items),
        needingPerson: rows.filter(({ needs }) => needs.length).length,
        otherNeeds: allNeeds - sumOf(rows.map(({ needs }) => needs.length)),
        outcomes: outcomes.filter(({ items }) => items),
        period: await this.reader.periodRuns(orgId, since),
        itemsLeftOut: leftOut,
      },
      routes: routes.map((route) => ({ ...route, name: routeName(route.id) })).sort(byName),
      agents: figuresBy('agentProfile', items)
        .map((agent) => ({ ...agent, name: agent.id }))
        .sort(byName),
    };
  }

  private async needsByItem(orgId: string) {
    const { needs, total } = await this.needs.list(orgId, REPORT_LIMITS.needsOfAKind);
    const needsByItem = new Map<number, ListedNeed[]>();
    (await this.reader.itemIdsOf(needs)).forEach((itemId, index) => {
      if (itemId !== null) needsByItem.set(itemId, [...(needsByItem.get(itemId) ?? []), needs[index]!]);
    });
    return { needsByItem, total };
  }
}
