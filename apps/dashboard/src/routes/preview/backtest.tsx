import { Button, Group, Select, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import type { BacktestResultDto, DifferenceDto, RouteInput } from '#sdk';
import { counted } from '#wording';
import { useSession } from '../../api/session.js';
import { PERIODS } from '../../runs/run-filters.js';
import { formatDollars } from '../../ui/format.js';
import { Notice } from '../../ui/notice.js';
import { Panel, Section } from '../../ui/page.js';
import { Caption } from '../../ui/text.js';
import { RelativeTime } from '../../ui/time.js';
import classes from './preview.module.css';

const BACKTEST_PERIODS = PERIODS.filter(({ hours }) => hours >= 24);

function describe({ before, after }: DifferenceDto): string {
  if (before && after)
    return `Goes to ${after.agent} (${after.routeId}) instead of ${before.agent} (${before.routeId})`;
  return after ? `New run on ${after.agent}` : `No longer runs on ${before?.agent}`;
}

function Outcome({ result }: { result: BacktestResultDto }) {
  const { events, appear, vanish, change, unchanged, costChangeUsd, unpriced, differences } = result;
  const figures = { Appear: appear, Vanish: vanish, Change: change, Stay: unchanged };
  return (
    <>
      <dl className={classes.figures}>
        {Object.entries(figures).map(([name, count]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{count.toLocaleString()}</dd>
          </div>
        ))}
      </dl>
      <Caption>
        Runs, over {counted(events, 'event')}.
        {costChangeUsd !== 0 &&
          ` About ${formatDollars(Math.abs(costChangeUsd))} ${costChangeUsd > 0 ? 'more' : 'less'}.`}
        {unpriced > 0 && ` The cost of ${counted(unpriced, 'differing run')} is not known.`}
      </Caption>
      {differences.length > 0 && (
        <ul className={classes.differences} tabIndex={0} aria-label="Runs that differ">
          {differences.map((difference, index) => (
            <li key={index}>
              <Text truncate>
                {difference.ref} {difference.title}
              </Text>
              <Caption>
                {describe(difference)}, <RelativeTime at={difference.at} />
              </Caption>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

/** The backtest runs only on a click, since it replays the whole period. */
export function Backtest({ draft, disabled }: { draft: RouteInput; disabled: boolean }) {
  const { api } = useSession();
  const [since, setSince] = useState<string>('30d');
  const { mutate, data, error, variables, isPending } = useMutation({
    mutationFn: (asked: { draft: RouteInput; since: string }) =>
      api.backtest({ body: { routes: [asked.draft], since: asked.since } }),
  });
  return (
    <Section title="Backtest" description="What would have gone differently with this draft.">
      <Panel padded>
        <Stack gap={10}>
          <Group gap={8} wrap="nowrap">
            <Select
              flex={1}
              aria-label="Period"
              allowDeselect={false}
              data={BACKTEST_PERIODS}
              value={since}
              onChange={(value) => setSince(value ?? since)}
            />
            <Button variant="default" disabled={disabled} loading={isPending} onClick={() => mutate({ draft, since })}>
              Run backtest
            </Button>
          </Group>
          {error && <Notice tone="bad">{error.message}</Notice>}
          {data && (variables.draft !== draft || variables.since !== since) && (
            <Notice>This result is from before your last edit.</Notice>
          )}
          {data && <Outcome result={data} />}
        </Stack>
      </Panel>
    </Section>
  );
}
