import { Group } from '@mantine/core';
import { Hourglass, Workflow } from 'lucide-react';
import type { WorkflowDto } from '#sdk';
import { NameCell } from '../ui/config-owned.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { pathTo } from '../ui/links.js';
import { usePages } from '../ui/pager.js';
import { Empty } from '../ui/states.js';
import { AGENT_STATUS, type StatusStyle } from '../ui/status.js';
import { RelativeTime } from '../ui/time.js';
import { StartButton, WorkflowMenu } from './workflow-actions.js';
import { describeTrigger } from './workflow-model.js';

/** The page is short, since the list of runs is below it. */
const PAGE_SIZE = 15;

const PAUSED = { ...AGENT_STATUS.paused, meaning: 'Nothing starts it until it is resumed.' };
const DISABLED = { ...AGENT_STATUS.disabled, meaning: 'Nothing starts it until it is enabled.' };
const BEHIND: StatusStyle = {
  label: 'Behind',
  tone: 'attention',
  icon: Hourglass,
  meaning: 'Its next tick waits for the work of an earlier run.',
};

function Name({ workflow: { id, definition, managedBy, paused, isBehind } }: { workflow: WorkflowDto }) {
  const status = paused ? PAUSED : !definition.enabled ? DISABLED : isBehind && BEHIND;
  return (
    <NameCell to={pathTo.workflow(id)} name={definition.name} isFromConfig={managedBy === 'config'} status={status} />
  );
}

const COLUMNS: Column<WorkflowDto>[] = [
  { header: 'Workflow', cell: (workflow) => <Name workflow={workflow} /> },
  { header: 'Starts', width: 190, from: 'tablet', dim: true, cell: ({ definition }) => describeTrigger(definition) },
  {
    header: 'Next tick',
    width: 96,
    from: 'tablet',
    dim: true,
    cell: ({ nextRunAt, isBehind }) => (isBehind ? 'Overdue' : nextRunAt && <RelativeTime at={nextRunAt} />),
  },
  {
    header: 'Steps',
    width: 64,
    from: 'desktop',
    align: 'right',
    dim: true,
    cell: ({ definition }) => definition.steps.length,
  },
  { header: 'Version', width: 76, from: 'tablet', align: 'right', dim: true, cell: ({ version }) => version },
  {
    header: 'Actions',
    hideHeader: true,
    width: 124,
    cell: (workflow) => (
      <Group gap={6} wrap="nowrap" justify="flex-end">
        <StartButton size="xs" workflow={workflow} />
        <WorkflowMenu workflow={workflow} />
      </Group>
    ),
  },
];

const NONE = (
  <Empty
    icon={Workflow}
    title="No workflows yet"
    description="A workflow takes work through several steps: agents, commands, and gates at which a person decides."
  />
);

export function WorkflowTable({ workflows }: { workflows: WorkflowDto[] }) {
  const byName = workflows.toSorted((a, b) => a.definition.name.localeCompare(b.definition.name));
  const { rows, pagination } = usePages(byName, PAGE_SIZE);
  return (
    <>
      <DataTable
        label="Workflows"
        columns={COLUMNS}
        rows={rows}
        linkOf={({ id }) => pathTo.workflow(id)}
        empty={NONE}
      />
      {pagination}
    </>
  );
}
