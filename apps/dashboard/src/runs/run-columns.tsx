import { Text } from '@mantine/core';
import type { RunDto } from '#sdk';
import { statusColumn, timeColumn, type Column } from '../ui/data-table.js';
import { formatDollars } from '../ui/format.js';
import { pathTo, TextLink } from '../ui/links.js';
import { runStyleOf, Status, VERDICT } from '../ui/status.js';
import { Dim } from '../ui/text.js';
import { Elapsed } from '../ui/time.js';

export const WaitTime = ({ run }: { run: RunDto }) => (
  <Elapsed from={run.requestedAt} to={run.startedAt ?? run.endedAt} />
);

export const RunTime = ({ run }: { run: RunDto }) => run.startedAt && <Elapsed from={run.startedAt} to={run.endedAt} />;

export function RunTitle({ run }: { run: Pick<RunDto, 'id' | 'title' | 'triggerRef'> }) {
  return (
    <>
      <TextLink to={pathTo.run(run.id)} strong>
        {run.title}
      </TextLink>
      {run.triggerRef && (
        <Text span inherit visibleFrom="sm">
          <Dim>&ensp;{run.triggerRef}</Dim>
        </Text>
      )}
    </>
  );
}

export const VERDICT_COLUMN: Column<RunDto> = {
  header: 'Verdict',
  hideHeader: 'phone',
  width: 124,
  phoneWidth: 38,
  cell: ({ verdict }) => {
    const status = verdict !== 'pending' && <Status status={VERDICT[verdict]} iconOnly="phone" />;
    return verdict === 'unverified' ? <Dim>{status}</Dim> : status;
  },
};

/** What a run is for, when no route started it. */
export function purposeOf({ followsRunId, workflowRunId, isIntegration }: RunDto, otherwise: string) {
  if (followsRunId) return <TextLink to={pathTo.run(followsRunId)}>Follows a run</TextLink>;
  if (workflowRunId) return 'Workflow step';
  return isIntegration ? 'Integration' : otherwise;
}

export const RUN_COLUMNS: Column<RunDto>[] = [
  statusColumn(114, runStyleOf),
  { header: 'Run', cell: (run) => <RunTitle run={run} /> },
  VERDICT_COLUMN,
  { header: 'Agent', width: 100, from: 'tablet', cell: (run) => run.agentProfile },
  {
    header: 'Route',
    width: 140,
    from: 'desktop',
    dim: true,
    cell: (run) => run.routeName ?? purposeOf(run, 'One-off'),
  },
  { header: 'Waited', width: 72, from: 'desktop', align: 'right', dim: true, cell: (run) => <WaitTime run={run} /> },
  { header: 'Ran', width: 76, from: 'tablet', align: 'right', dim: true, cell: (run) => <RunTime run={run} /> },
  {
    header: 'Cost',
    width: 68,
    from: 'desktop',
    align: 'right',
    dim: true,
    cell: ({ usage }) => !!usage?.costUsd && formatDollars(usage.costUsd),
  },
  timeColumn('Updated', 80, (run) => run.updatedAt, 78),
];
