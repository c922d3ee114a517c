import { Checkbox, Stack } from '@mantine/core';
import { Play } from 'lucide-react';
import { useState } from 'react';
import type { RunDto } from '#sdk';
import { useAgentNames, useProjectsAndBoard, useRoutes } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { useReadOnly } from '../api/session.js';
import { ACTS } from '../ui/click-guard.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { EmptyList, FilterBar, SelectFilter, TextFilter, useFilters } from '../ui/filters.js';
import { pathTo } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../ui/pager.js';
import { NewRunButton } from './new-run.js';
import { isRetryable, RetryManyButton } from './run-actions.js';
import { RUN_COLUMNS } from './run-columns.js';
import { PERIODS, queryOf, RUN_FILTERS, STATUS_OPTIONS } from './run-filters.js';

export function RunsScreen() {
  const { values } = useFilters(RUN_FILTERS);
  const cursor = useCursor();
  const page = useApiQuery(
    ['runs', values, cursor],
    (api) => api.listRuns({ query: { ...queryOf(values), cursor, limit: PAGE_SIZE } }),
    { keepPrevious: true },
  );
  const { chosen, column, clear } = useRunSelection(page.data?.runs ?? []);
  return (
    <Page
      title="Runs"
      actions={
        <>
          {chosen.length > 0 && <RetryManyButton runs={chosen} onDone={clear} />}
          <NewRunButton variant="filled" />
        </>
      }
    >
      <Stack gap={12}>
        <RunFilterBar />
        <DataTable
          label="Runs"
          query={page}
          skeletonRows={8}
          columns={column ? [column, ...RUN_COLUMNS] : RUN_COLUMNS}
          rows={page.data?.runs}
          linkOf={({ id }) => pathTo.run(id)}
          empty={
            <EmptyList
              what="run"
              filters={RUN_FILTERS}
              icon={Play}
              title="No runs yet"
              description="A run begins when a route fires, or when you start one."
            />
          }
        />
        <Pager nextCursor={page.data?.nextCursor} />
      </Stack>
    </Page>
  );
}

function RunFilterBar() {
  const routes = useRoutes().data?.map(({ id, name }) => ({ value: id, label: name })) ?? [];
  return (
    <FilterBar names={RUN_FILTERS}>
      <SelectFilter name="status" label="Status" options={STATUS_OPTIONS} />
      <SelectFilter name="agent" label="Agent" options={useAgentNames()} />
      <SelectFilter name="route" label="Route" options={[...routes, { value: 'manual', label: 'One-off runs' }]} />
      <SelectFilter name="project" label="Project" options={useProjectsAndBoard().map(({ id }) => id)} />
      <SelectFilter name="period" label="Period" options={PERIODS} />
      <TextFilter name="ref" label="Item" placeholder="Item ref" />
    </FilterBar>
  );
}

/** Tick boxes for the runs on this page that can be retried. */
function useRunSelection(runs: RunDto[]) {
  const [ids, setIds] = useState<string[]>([]);
  const offered = useReadOnly() ? [] : runs.filter(isRetryable);
  const chosen = offered.filter(({ id }) => ids.includes(id));
  const areAllChosen = chosen.length === offered.length;
  const column: Column<RunDto> = {
    header: 'Choose',
    width: 38,
    control: (
      <Checkbox
        size="xs"
        aria-label="Choose every failed or canceled run on this page"
        checked={areAllChosen}
        indeterminate={chosen.length > 0 && !areAllChosen}
        onChange={() => setIds(areAllChosen ? [] : offered.map(({ id }) => id))}
      />
    ),
    cell: (run) =>
      isRetryable(run) && (
        <Checkbox
          {...ACTS}
          size="xs"
          aria-label={`Choose ${run.title}`}
          checked={ids.includes(run.id)}
          onChange={({ target }) => setIds(target.checked ? [...ids, run.id] : ids.filter((id) => id !== run.id))}
        />
      ),
  };
  return { chosen, column: offered.length > 0 && column, clear: () => setIds([]) };
}
