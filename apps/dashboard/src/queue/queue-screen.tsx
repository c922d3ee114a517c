import { Group, Stack, Text } from '@mantine/core';
import { ListOrdered, SearchX } from 'lucide-react';
import type { RequestDto } from '#sdk';
import { counted } from '#wording';
import { useAgents } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { ActionButton } from '../ui/action-button.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Dim } from '../ui/dim.js';
import { ClearFilters, FilterBar, SelectFilter, useFilters } from '../ui/filters.js';
import { TextLink } from '../ui/links.js';
import { Page, Panel } from '../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../ui/pager.js';
import { pathTo } from '../ui/paths.js';
import { Empty, Loaded } from '../ui/states.js';
import { Status } from '../ui/status.js';
import { REQUEST_STATUS } from '../ui/statuses.js';
import { Elapsed } from '../ui/time.js';
import { DropAllButton, RequestActions } from './request-actions.js';

const FILTERS = ['status', 'agent'] as const;
const OPEN = ['waiting', 'held', 'parked'] as const;

const COLUMNS: Column<RequestDto>[] = [
  {
    header: 'Status',
    hideHeader: 'phone',
    width: 104,
    phoneWidth: 38,
    cell: ({ status }) => <Status look={REQUEST_STATUS[status]} iconOnly="phone" />,
  },
  {
    header: 'Request',
    cell: ({ id, title, triggerRef, reason }) => (
      <>
        <TextLink to={pathTo.request(id)} strong>
          {title}
        </TextLink>
        {triggerRef && <Dim>&ensp;{triggerRef}</Dim>}
        <Text size="xs" c="dimmed" truncate>
          {reason}
        </Text>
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
  const { values, isFiltered } = useFilters(FILTERS);
  const cursor = useCursor();
  const query = {
    status: values.status as (typeof OPEN)[number],
    agentProfile: values.agent,
    cursor,
    limit: PAGE_SIZE,
  };
  const page = useApiQuery(['queue', query], (api) => api.listQueue({ query }), { keepPrevious: true });
  return (
    <Page
      title="Queue"
      actions={
        <>
          {!!page.data?.parked && <DropAllButton status="parked" />}
          {!!page.data?.held && <DropAllButton status="held" />}
          {!!page.data?.held && <ReleaseAllButton />}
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
          <SelectFilter name="agent" label="Agent" options={useAgents().data?.map(({ profile }) => profile)} />
        </FilterBar>
        <Panel>
          <Loaded query={page}>
            {({ requests }) => (
              <DataTable
                label="Requests"
                columns={COLUMNS}
                rows={requests}
                keyOf={({ id }) => id}
                linkOf={({ id }) => pathTo.request(id)}
                empty={
                  isFiltered || cursor ? (
                    <Empty icon={SearchX} title="No request fits these filters">
                      <ClearFilters names={FILTERS} />
                    </Empty>
                  ) : (
                    <Empty
                      icon={ListOrdered}
                      title="Nothing is waiting"
                      description="Work waits here while its agent is busy, or until you release it."
                    />
                  )
                }
              />
            )}
          </Loaded>
        </Panel>
        <Pager nextCursor={page.data?.nextCursor ?? null} />
      </Stack>
    </Page>
  );
}

function ReleaseAllButton() {
  return (
    <ActionButton
      act={(api) => api.releaseRequests({ body: {} })}
      confirmation={{
        title: 'Release all held work?',
        body: "This covers every agent, whatever the filters show. Strangers' work stays held, to be released one at a time.",
        verb: 'Release all',
      }}
      done={({ released }) => `Released ${counted(released, 'request')}.`}
    >
      Release all
    </ActionButton>
  );
}
