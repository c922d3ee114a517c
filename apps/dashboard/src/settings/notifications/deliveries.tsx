import { UnstyledButton } from '@mantine/core';
import { Send } from 'lucide-react';
import { useState } from 'react';
import type { DeliveryDto } from '#sdk';
import { nameOfWebhook } from '#wording';
import { useApiQuery } from '../../api/queries.js';
import { DataTable, statusColumn, timeColumn, type Column } from '../../ui/data-table.js';
import { SelectFilter, useFilters } from '../../ui/filters.js';
import { Section } from '../../ui/page.js';
import { Pager, useCursor } from '../../ui/pager.js';
import { Empty } from '../../ui/states.js';
import { EFFECT_STATUS } from '../../ui/status.js';
import { DeliveryDialog } from './delivery-dialog.js';
import { useWebhooks } from './webhook-settings.js';

const SLACK = '-slack';
const STATUSES = (['pending', 'landed', 'failed'] as const).map((value) => ({
  value,
  label: EFFECT_STATUS[value].label,
}));

export function Deliveries() {
  const {
    values: { to, status },
    isFiltered,
  } = useFilters(['to', 'status']);
  const [openId, setOpenId] = useState<string>();
  const destinations = [
    { value: SLACK, label: 'Slack' },
    ...(useWebhooks().data?.webhooks ?? []).map((webhook) => ({ value: webhook.id, label: nameOfWebhook(webhook) })),
  ];
  const asked = {
    ...(to === SLACK ? { kind: 'slack' as const } : { webhookId: to }),
    status: status as DeliveryDto['status'] | undefined,
    cursor: useCursor(),
    limit: 15,
  };
  const query = useApiQuery(['deliveries', asked], (api) => api.listDeliveries({ query: asked }), {
    keepPrevious: true,
    isSettling: ({ deliveries }) =>
      deliveries.some((delivery) => delivery.status === 'pending' && !delivery.isSwitchedOff),
  });
  const columns: Column<DeliveryDto>[] = [
    statusColumn(104, (row) => EFFECT_STATUS[row.status]),
    {
      header: 'Event',
      cell: ({ id, type }) => (
        <UnstyledButton fz="inherit" fw={500} py={2} aria-haspopup="dialog" onClick={() => setOpenId(id)}>
          {type}
        </UnstyledButton>
      ),
    },
    {
      header: 'To',
      phoneWidth: 90,
      dim: true,
      cell: (delivery) => delivery.to,
    },
    { header: 'Last error', from: 'desktop', dim: true, cell: ({ lastError }) => lastError },
    {
      header: 'Attempts',
      width: 80,
      from: 'tablet',
      align: 'right',
      dim: true,
      cell: ({ attempts }) => attempts.length,
    },
    timeColumn('When', 88, ({ createdAt }) => createdAt),
  ];
  const filters = (
    <>
      <SelectFilter name="to" label="Destination" options={destinations} />
      <SelectFilter name="status" label="Status" options={STATUSES} />
    </>
  );
  return (
    <Section title="Deliveries" actions={filters}>
      <DataTable
        label="Deliveries"
        query={query}
        columns={columns}
        rows={query.data?.deliveries}
        empty={
          <Empty icon={Send} title={isFiltered ? 'No delivery fits these filters' : 'Nothing has been sent yet'} />
        }
      />
      <Pager nextCursor={query.data?.nextCursor} />
      {openId && <DeliveryDialog id={openId} onClose={() => setOpenId(undefined)} />}
    </Section>
  );
}
