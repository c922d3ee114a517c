import { Stack } from '@mantine/core';
import { Play } from 'lucide-react';
import type { WorkflowDto, WorkflowRunDto } from '#sdk';
import { useApiQuery } from '../../api/queries.js';
import { DataTable, statusColumn, timeColumn, type Column } from '../../ui/data-table.js';
import { EmptyList, FilterBar, SelectFilter, useFilters } from '../../ui/filters.js';
import { pathTo } from '../../ui/links.js';
import { Section } from '../../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../../ui/pager.js';
import { WORKFLOW_RUN_STATUS } from '../../ui/status.js';
import { Elapsed } from '../../ui/time.js';
import { WorkflowRunTitle } from './workflow-run-title.js';

const FILTERS = ['status', 'workflow'] as const;

const STATUS_OPTIONS = Object.entries(WORKFLOW_RUN_STATUS).map(([value, { label }]) => ({ value, label }));

const COLUMNS: Column<WorkflowRunDto>[] = [
  statusColumn(120, ({ status }) => WORKFLOW_RUN_STATUS[status]),
  { header: 'Run', cell: (run) => <WorkflowRunTitle run={run} /> },
  { header: 'Workflow', width: 190, from: 'tablet', cell: ({ name }) => name },
  { header: 'Step', width: 110, from: 'desktop', dim: true, cell: ({ step }) => step },
  {
    header: 'Took',
    width: 76,
    from: 'desktop',
    align: 'right',
    dim: true,
    cell: ({ createdAt, endedAt }) => <Elapsed from={createdAt} to={endedAt} />,
  },
  timeColumn('Updated', 88, ({ updatedAt }) => updatedAt, 78),
];

export function RunsSection({ workflows }: { workflows: WorkflowDto[] }) {
  const { values } = useFilters(FILTERS);
  const cursor = useCursor();
  const status = values.status as WorkflowRunDto['status'] | undefined;
  const query = { status, workflowId: values.workflow, cursor, limit: PAGE_SIZE };
  const page = useApiQuery(['workflow-runs', query], (api) => api.listWorkflowRuns({ query }), { keepPrevious: true });
  const names = workflows.map(({ id, definition }) => ({ value: id, label: definition.name }));
  const empty = (
    <EmptyList
      what="run"
      filters={FILTERS}
      icon={Play}
      title="No runs yet"
      description="One begins when you start a workflow, or its trigger does."
    />
  );
  return (
    <Section title="Runs">
      <Stack gap={12}>
        <FilterBar names={FILTERS}>
          <SelectFilter name="status" label="Status" options={STATUS_OPTIONS} />
          <SelectFilter name="workflow" label="Workflow" options={names} />
        </FilterBar>
        <DataTable
          label="Workflow runs"
          query={page}
          columns={COLUMNS}
          rows={page.data?.workflowRuns}
          linkOf={({ id }) => pathTo.workflowRun(id)}
          empty={empty}
        />
        <Pager nextCursor={page.data?.nextCursor} />
      </Stack>
    </Section>
  );
}
