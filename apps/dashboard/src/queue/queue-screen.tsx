import { Group, Stack } from '@mantine/core';
import { ListOrdered } from 'lucide-react';
import type { RequestDto } from '#sdk';
import { counted } from '#wording';
import { useAgentNames } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { ActionButton } from '../ui/action-button.js';
import { DataTable, statusColumn, type Column } from '../ui/data-table.js';
import { EmptyList, FilterBar, SelectFilter, useFilters } from '../ui/filters.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../ui/pager.js';
import { REQUEST_STATUS } from '../ui/status.js';
import { Caption, Dim } from '../ui/text.js';
import { Elapsed } from '../ui/time.js';
import { DropAllButton, RequestActions } from './request-actions.js';

const FILTERS = ['status', 'agent'] as const;
const OPEN = ['waiting', 'held', 'parked'] as const;

const COLUMNS: Column<RequestDto>[] = [
  statusColumn(104, ({ status }) => REQUEST_STATUS[status]),
  {
    header: 'Request',
    cell: ({ id, title, triggerRef, reason }) => (
      <>
        <TextLink to={pathTo.request(id)} strong>
          {title}
        </TextLink>
        {triggerRef && <Dim>&ensp;{triggerRef}</Dim>}
        <Caption truncate>{reason}</Caption>
      </>
    ),
  },
  { header: 'Agent', width: 120, from: 'tablet', cell: ({ agentProfile }) => agentProfile },
  { header: 'Priority', width: 70, from: 'desktop', align: 'right', dim: true, cell: ({ priority }) => priority },
  {
    header: 'Waited',
    width: 84,
    align: 'right',
    dim: true,
    cell: ({ createdAt }) => <Elapsed from={createdAt} to={null} />,
  },
  {
    header: 'Actions',
    hideHeader: true,
    width: 156,
    from: 'tablet',
    cell: (request) => (
      <Group gap={6} justify="flex-end" wrap="nowrap">
        <RequestActions request={request} size="xs" />
      </Group>
    ),
  },
];

export function QueueScreen() {
  const { values } = useFilters(FILTERS);
  const cursor = useCursor();
  const query = {
    status: values.status as (typeof OPEN)[number],
    agentProfile: values.agent,
    cursor,
    limit: PAGE_SIZE,
  };
  const page = useApiQuery(['queue', query], (api) => api.listQueue({ query }), { keepPrevious: true });
  const releasable = page.data ? page.data.held - page.data.untrusted : 0;
  return (
    <Page
      title="Queue"
      actions={
        <>
          {!!page.data?.parked && <DropAllButton status="parked" count={page.data.parked} />}
          {!!page.data?.held && <DropAllButton status="held" count={page.data.held} />}
          {releasable > 0 && <ReleaseAllButton count={releasable} />}
        </>
      }
    >
      <Stack gap={12}>
        <FilterBar names={FILTERS}>
          <SelectFilter
            name="status"
            label="Status"
            options={OPEN.map((value) => ({ value, label: REQUEST_STATUS[value].label }))}
          />
          <SelectFilter name="agent" label="Agent" options={useAgentNames()} />
        </FilterBar>
        <DataTable
          label="Requests"
          query={page}
          columns={COLUMNS}
          rows={page.data?.requests}
          linkOf={({ id }) => pathTo.request(id)}
          empty={
            <EmptyList
              what="request"
              filters={FILTERS}
              icon={ListOrdered}
              title="Nothing is waiting"
              description="Work waits here while its agent is busy, or until you release it."
            />
          }
        />
        <Pager nextCursor={page.data?.nextCursor} />
      </Stack>
    </Page>
  );
}

function ReleaseAllButton({ count }: { count: number }) {
  return (
    <ActionButton
      act={(api) => api.releaseRequests({ body: {} })}
      confirmation={{
        title: `Release ${counted(count, 'held request')}?`,
        body: "This covers every agent, whatever the filters show. Strangers' work stays held, to be released one at a time.",
        verb: 'Release all',
        about: count,
      }}
      done={({ released }) => `Released ${counted(released, 'request')}.`}
    >
      Release all
    </ActionButton>
  );
}
