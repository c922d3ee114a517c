import { Group, SegmentedControl, Text } from '@mantine/core';
import { Sunrise } from 'lucide-react';
import type { MorningReportDto } from '#sdk';
import { describeCost, reportHeadline, reportRemarks } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { useFilters } from '../ui/filters.js';
import { pathTo } from '../ui/links.js';
import { Page, Panel } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { OUTCOME, Status } from '../ui/status.js';
import { Caption } from '../ui/text.js';
import { StackedBar } from './bars.js';
import { GroupFigures } from './group-figures.js';
import { ItemRows } from './item-rows.js';

/** A report adds up every run of its items, which is too costly to do on each event. */
const REFETCH_MS = 15_000;

const HOURS = new Map([
  ['12h', 12],
  ['24h', 24],
  ['7d', 7 * 24],
  ['30d', 30 * 24],
]);

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** `since` in the address is one of the periods or an ISO time. Anything else is passed on, so that the server reports it. */
export function ReportScreen() {
  const { values, set } = useFilters(['since']);
  const { since = '24h' } = values;
  const hours = HOURS.get(since);
  const query = useApiQuery(
    ['report', since],
    (api) =>
      api.getReport({ query: { since: hours ? new Date(Date.now() - hours * 3_600_000).toISOString() : since } }),
    { live: false, refetchInterval: REFETCH_MS, keepPrevious: true },
  );
  const periods = (
    <SegmentedControl
      size="xs"
      aria-label="Period"
      data={[...HOURS.keys()]}
      value={since}
      onChange={(period) => set({ since: period })}
    />
  );
  return (
    <Page title="Report" actions={periods}>
      <Loaded query={query}>{(report) => <Report {...report} />}</Loaded>
    </Page>
  );
}

function Report({ since, items, totals, routes, agents }: MorningReportDto) {
  const spent = describeCost(totals.period.costUsd, totals.period.unpricedRuns);
  const period = `Since ${TIME.format(new Date(since))}.${spent ? ` Spent: ${spent}.` : ''}`;
  const note = [period, ...reportRemarks(totals, items.length)].join(' ');
  if (!items.length)
    return (
      <Panel>
        <Empty icon={Sunrise} title={reportHeadline(totals)} description={note} />
      </Panel>
    );
  return (
    <>
      <Panel padded>
        <Text fz={20} fw={600} lts="-0.02em">
          {reportHeadline(totals)}
        </Text>
        <Caption mb={12}>{note}</Caption>
        <StackedBar
          parts={totals.outcomes.map(({ outcome, items }) => ({ tone: OUTCOME[outcome].tone, size: items }))}
        />
        <Group gap="4px 16px" mt={10}>
          {totals.outcomes.map(({ outcome, items }) => (
            <Status key={outcome} status={{ ...OUTCOME[outcome], label: `${OUTCOME[outcome].label} ${items}` }} />
          ))}
        </Group>
      </Panel>
      <ItemRows title="Needs you" items={items.filter(({ needs }) => needs.length)} />
      <ItemRows title="Other items" items={items.filter(({ needs }) => !needs.length)} />
      <GroupFigures what="route" groups={routes} linkOf={(id) => (id === 'manual' ? undefined : pathTo.route(id))} />
      <GroupFigures what="agent" groups={agents} linkOf={pathTo.agent} />
    </>
  );
}
