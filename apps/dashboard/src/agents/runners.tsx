import { Text } from '@mantine/core';
import { CircleCheck, CircleDashed, CircleX, Server, Unplug } from 'lucide-react';
import type { RunnerDto } from '#sdk';
import { useRunners } from '../api/lists.js';
import { ActionButton } from '../ui/action-button.js';
import { DataTable, statusColumn, type Column } from '../ui/data-table.js';
import { Section } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { Status, type StatusStyle } from '../ui/status.js';
import { Caption, Dim } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';

const ONLINE: StatusStyle = { label: 'Online', tone: 'good', icon: CircleCheck };
const STALE: StatusStyle = { label: 'Stale', tone: 'bad', icon: Unplug, meaning: 'It has been silent for too long.' };

/** A stale runner's last report on Hermes may be out of date, so it is not shown. */
function hermesStyleOf({ stale, hermesOk }: RunnerDto): StatusStyle {
  if (stale || hermesOk === null) {
    const meaning = stale ? 'Its runner is silent.' : 'The runner has no Hermes agent, or has not said.';
    return { label: 'Not reported', tone: 'quiet', icon: CircleDashed, meaning };
  }
  return hermesOk ? { label: 'Up', tone: 'good', icon: CircleCheck } : { label: 'Down', tone: 'bad', icon: CircleX };
}

export function ForgetRunnerButton({ id }: { id: string }) {
  const name = useRunners().data?.find((runner) => runner.id === id)?.name ?? id;
  return (
    <ActionButton
      needs="admin"
      size="xs"
      act={(api) => api.forgetRunner({ path: { id }, query: { cancelRuns: true } })}
      confirmation={{
        title: `Forget the runner ${name}?`,
        body: 'For a machine that is gone for good. Any run that it still has is canceled by force, although its agent may be working.',
        verb: 'Forget',
        danger: true,
      }}
      done={`The runner ${name} is forgotten.`}
    >
      Forget
    </ActionButton>
  );
}

function RunnerName(runner: RunnerDto) {
  const { name, hostname, hermesOk, hermesDetail, lastError } = runner;
  const notes = [hermesOk === false && hermesDetail, lastError && `Last trouble: ${lastError}`].filter(Boolean);
  return (
    <>
      <Text fw={500}>
        {name}
        {hostname !== name && <Dim>&ensp;{hostname}</Dim>}
      </Text>
      <Caption hiddenFrom="sm">Hermes: {hermesStyleOf(runner).label.toLowerCase()}</Caption>
      <Caption>{notes.join(' · ')}</Caption>
    </>
  );
}

const COLUMNS: Column<RunnerDto>[] = [
  statusColumn(124, ({ stale }) => (stale ? STALE : ONLINE)),
  { header: 'Runner', wrap: true, cell: (runner) => <RunnerName {...runner} /> },
  { header: 'Version', width: 96, from: 'desktop', dim: true, cell: ({ version }) => version },
  { header: 'Hermes', width: 180, from: 'tablet', cell: (runner) => <Status status={hermesStyleOf(runner)} /> },
  {
    header: 'Active runs',
    width: 140,
    from: 'desktop',
    dim: true,
    cell: ({ activeRuns, stale }) => (stale ? null : activeRuns) ?? 'Not reported',
  },
  {
    header: 'Last heard',
    width: 136,
    phoneWidth: 84,
    dim: true,
    cell: ({ lastSeenAt }) => <RelativeTime at={lastSeenAt} />,
  },
  {
    header: 'Actions',
    hideHeader: true,
    width: 96,
    phoneWidth: 84,
    align: 'right',
    cell: ({ id, stale }) => stale && <ForgetRunnerButton id={id} />,
  },
];

export function Runners() {
  const runners = useRunners();
  return (
    <Section title="Runners" count={runners.data?.length}>
      <DataTable
        label="Runners"
        query={runners}
        skeletonRows={1}
        columns={COLUMNS}
        rows={runners.data}
        empty={
          <Empty
            icon={Server}
            title="No runner has connected"
            description="Make a runner key, then start “parallax runner” on the machine that has the agents."
          />
        }
      />
    </Section>
  );
}
