import type { MorningReportDto, ReportItemDto } from '#admin/insight';
import { describeCost, OUTCOME_LABELS, reportHeadline, reportRemarks, whatToSayOf } from '#wording';
import { rowsThatFit, type Notice, type NoticeRow } from './slack-message.js';

function rowOf(item: ReportItemDto): NoticeRow {
  const { ref, url, title, outcome, pullRequest, costUsd, unpricedRuns } = item;
  const { summary, needs } = whatToSayOf(item);
  const cost = describeCost(costUsd, unpricedRuns);
  return {
    label: OUTCOME_LABELS[outcome] + (needs.length ? ', needs you' : ''),
    links: [
      { text: ref, url },
      ...(pullRequest && pullRequest.ref !== ref
        ? [{ text: `pull request ${pullRequest.ref}`, url: pullRequest.url }]
        : []),
      ...(cost ? [{ text: `cost ${cost}` }] : []),
    ],
    lines: [title, summary, ...needs.slice(0, 3).map((need) => `Needs you: ${need}`)],
  };
}

export function reportNotice(
  { since, items, totals }: MorningReportDto,
  timeZone: string,
  dashboardUrl: string,
): Notice {
  const rows = rowsThatFit(items.map(rowOf));
  return {
    emoji: 'sunrise',
    headline: `Parallax report: ${reportHeadline(totals)}`,
    rows,
    body: reportRemarks(totals, rows.length).join(' '),
    facts: [
      ['Since', since.toLocaleString('en-GB', { timeZone, dateStyle: 'medium', timeStyle: 'short' })],
      ['Spent', describeCost(totals.period.costUsd, totals.period.unpricedRuns)],
    ],
    link: { text: 'Open the report', url: `${dashboardUrl}/report?since=${since.toISOString()}` },
  };
}
