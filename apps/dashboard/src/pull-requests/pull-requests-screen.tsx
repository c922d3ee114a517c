import { GitPullRequest } from 'lucide-react';
import type { PullRequestDto } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { DataTable, statusColumn, timeColumn, type Column } from '../ui/data-table.js';
import { EmptyList, FilterBar, SelectFilter, TextFilter, useFilters } from '../ui/filters.js';
import { formatDollars } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../ui/pager.js';
import { PULL_STATE, pullStyleOf } from '../ui/status.js';
import { Caption } from '../ui/text.js';
import { PullTitle } from './pull-links.js';

const FILTERS = ['state', 'ref'] as const;

const STATES = Object.entries(PULL_STATE).map(([value, { label }]) => ({ value, label }));

const COLUMNS: Column<PullRequestDto>[] = [
  statusColumn(124, pullStyleOf),
  {
    header: 'Pull request',
    wrap: true,
    cell: (pull) => (
      <>
        <PullTitle pull={pull} />
        {pull.waitingFor && <Caption lineClamp={2}>{pull.waitingFor}</Caption>}
      </>
    ),
  },
  { header: 'Item', width: 170, from: 'desktop', dim: true, cell: ({ itemRef }) => itemRef },
  { header: 'Agent', width: 120, from: 'desktop', cell: ({ agentProfile }) => agentProfile },
  { header: 'Rounds', width: 72, from: 'tablet', align: 'right', cell: ({ rounds }) => rounds },
  {
    header: 'Cost',
    width: 84,
    from: 'tablet',
    align: 'right',
    cell: ({ costUsd }) => (costUsd ? formatDollars(costUsd) : 'Unknown'),
  },
  timeColumn('Updated', 92, ({ updatedAt }) => updatedAt, 80),
];

export function PullRequestsScreen() {
  const { state, ref } = useFilters(FILTERS).values;
  const cursor = useCursor();
  const query = useApiQuery(
    ['pull requests', state, ref, cursor],
    (api) =>
      api.listPullRequests({ query: { state: state as PullRequestDto['state'], ref, cursor, limit: PAGE_SIZE } }),
    { keepPrevious: true },
  );
  return (
    <Page title="Pull requests">
      <FilterBar names={FILTERS}>
        <SelectFilter name="state" label="State" options={STATES} />
        <TextFilter name="ref" label="Pull request or item" placeholder="Ref or URL" />
      </FilterBar>
      <DataTable
        label="Pull requests"
        columns={COLUMNS}
        query={query}
        rows={query.data?.pullRequests}
        linkOf={({ id }) => pathTo.pullRequest(id)}
        empty={
          <EmptyList
            what="pull request"
            filters={FILTERS}
            icon={GitPullRequest}
            title="No pull request has been followed"
            description="In a route, tick “Follow the pull request until it is merged or closed”."
          />
        }
      />
      <Pager nextCursor={query.data?.nextCursor} />
    </Page>
  );
}
