import '@mantine/charts/styles.layer.css';
import { BarChart } from '@mantine/charts';
import { Group, SegmentedControl, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import type { StatsDto } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { PERIODS } from '../runs/run-filters.js';
import { formatCount, formatDollars, formatDuration } from '../ui/format.js';
import { TextLink } from '../ui/links.js';
import { Columns, Panel, Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { colourOf } from '../ui/status.js';
import { Caption } from '../ui/text.js';

/** Statistics add up every run, which is too costly to do on each event, so they are read on a timer. */
const REFETCH_MS = 10_000;

const NEUTRAL = 'var(--chart)';

const formatSeconds = (seconds: number | null) => (seconds ? formatDuration(seconds * 1000) : '–');

export function Trends() {
  const [params, setParams] = useSearchParams();
  const { value: range } = PERIODS.find(({ value }) => value === params.get('period')) ?? PERIODS[1];
  const stats = useApiQuery(
    ['stats', range],
    (api) => api.getStats({ query: { range, utcOffsetMinutes: -new Date().getTimezoneOffset() } }),
    { live: false, refetchInterval: REFETCH_MS, keepPrevious: true },
  );
  return (
    <Section
      title="Trends"
      actions={
        <SegmentedControl
          size="xs"
          aria-label="Period"
          data={PERIODS.map(({ value }) => value)}
          value={range}
          onChange={(period) => setParams({ period }, { replace: true, preventScrollReset: true })}
        />
      }
    >
      <Loaded query={stats}>{(stats) => <Charts {...stats} range={range} />}</Loaded>
    </Section>
  );
}

function Charts({ buckets, bucketSeconds, total, range }: StatsDto & { range: string }) {
  const clock = new Intl.DateTimeFormat(undefined, {
    ...(bucketSeconds > 3600 && { month: 'short', day: 'numeric' }),
    ...(bucketSeconds < 86_400 && { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' }),
  });
  const data = buckets.map((bucket) => ({
    ...bucket,
    medianWaitSeconds: bucket.medianWaitSeconds ?? 0,
    start: clock.format(new Date(bucket.start)),
  }));
  const common = { data, dataKey: 'start', h: 72, withXAxis: false, withYAxis: false, gridAxis: 'none' } as const;
  const bars = (name: keyof typeof total, label: string, color: string, valueFormatter = formatCount) => (
    <BarChart
      {...common}
      series={[{ name, label, color }]}
      valueFormatter={valueFormatter}
      barProps={{ radius: 1.5, isAnimationActive: false, background: { fill: 'var(--hover)', radius: 1.5 } }}
      barChartProps={{ barCategoryGap: 1, margin: { top: 2 }, title: `${label} over time` }}
    />
  );
  const ended = total.completed + total.failed;
  return (
    <Columns min={220}>
      <Tile
        title={<TextLink to={`/runs?period=${range}`}>Runs</TextLink>}
        figure={formatCount(total.runs)}
        note={`${formatCount(total.completed)} completed`}
        range={range}
      >
        {bars('runs', 'Runs', NEUTRAL)}
      </Tile>
      <Tile
        title={<TextLink to={`/runs?period=${range}&status=failed`}>Failures</TextLink>}
        figure={formatCount(total.failed)}
        note={ended > 0 && `${Math.round((100 * total.failed) / ended)}% of those finished`}
        range={range}
      >
        {bars('failed', 'Failures', colourOf('bad'))}
      </Tile>
      <Tile
        title="Median wait"
        figure={formatSeconds(total.medianWaitSeconds)}
        note={total.p95WaitSeconds !== null && `p95 ${formatSeconds(total.p95WaitSeconds)}`}
        range={range}
      >
        {bars('medianWaitSeconds', 'Median wait', NEUTRAL, formatSeconds)}
      </Tile>
      <Tile
        title="Spend"
        figure={total.unpricedRuns > 0 && total.costUsd === 0 ? 'Unknown' : formatDollars(total.costUsd)}
        note={`${formatCount(total.tokens)} tokens${total.unpricedRuns > 0 ? `, ${formatCount(total.unpricedRuns)} of the runs unpriced` : ''}`}
        range={range}
      >
        {bars('costUsd', 'Spend', NEUTRAL, formatDollars)}
      </Tile>
    </Columns>
  );
}

interface TileProps {
  title: ReactNode;
  figure: string;
  note: ReactNode;
  range: string;
  children: ReactNode;
}

function Tile({ title, figure, note, range, children }: TileProps) {
  return (
    <Panel padded>
      <Text c="dimmed">{title}</Text>
      <Group gap={8} align="baseline" mb={10} wrap="nowrap">
        <Text fz={22} fw={600} lts="-0.02em" flex="none">
          {figure}
        </Text>
        <Caption truncate>{note}</Caption>
      </Group>
      {children}
      <Group justify="space-between" mt={4} fz={11} c="dimmed">
        <span>{range} ago</span>
        <span>Now</span>
      </Group>
    </Panel>
  );
}
