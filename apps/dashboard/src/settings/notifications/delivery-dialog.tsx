import { Group, Modal, Stack } from '@mantine/core';
import { RotateCw } from 'lucide-react';
import type { DeliveryAttemptDto } from '#sdk';
import { useApiQuery } from '../../api/queries.js';
import { ActionButton } from '../../ui/action-button.js';
import { Copyable } from '../../ui/copyable.js';
import { DataTable, type Column } from '../../ui/data-table.js';
import { Fact, Facts } from '../../ui/facts.js';
import { formatDuration } from '../../ui/format.js';
import { pathTo, TextLink } from '../../ui/links.js';
import { Loaded } from '../../ui/states.js';
import { EFFECT_STATUS, Status } from '../../ui/status.js';
import { Verbatim } from '../../ui/text.js';
import { RelativeTime } from '../../ui/time.js';

const ATTEMPTS: Column<DeliveryAttemptDto>[] = [
  { header: 'Sent', width: 88, dim: true, cell: ({ at }) => <RelativeTime at={at} /> },
  { header: 'Answer', wrap: true, cell: ({ error, httpStatus }) => error ?? httpStatus },
  { header: 'Took', width: 76, align: 'right', dim: true, cell: ({ durationMs }) => formatDuration(durationMs) },
];

export function DeliveryDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const path = { id };
  const query = useApiQuery(['delivery', id], (api) => api.getDelivery({ path }), {
    isSettling: ({ delivery }) => delivery.status === 'pending',
  });
  return (
    <Modal opened title={query.data?.delivery.type ?? 'Delivery'} size={680} onClose={onClose}>
      <Loaded query={query}>
        {({ delivery: { status, runId, retryAt, attempts, to, isSwitchedOff }, body }) => (
          <Stack gap={14}>
            <Group justify="space-between" align="flex-start">
              <Facts>
                <Fact name="Status">
                  <Status status={EFFECT_STATUS[status]} />
                </Fact>
                <Fact name="To">{to}</Fact>
                <Fact name="Next attempt">
                  {isSwitchedOff ? `None while ${to} is switched off` : retryAt && <RelativeTime at={retryAt} />}
                </Fact>
                <Fact name="Id">
                  <Copyable value={id} />
                </Fact>
                <Fact name="Run">{runId && <TextLink to={pathTo.run(runId)}>{runId}</TextLink>}</Fact>
              </Facts>
              <ActionButton
                icon={RotateCw}
                act={(api) => api.redeliver({ path })}
                disabled={isSwitchedOff}
                done={`It is being sent to ${to} again.`}
              >
                Redeliver
              </ActionButton>
            </Group>
            {attempts.length > 0 && (
              <DataTable label="Attempts" columns={ATTEMPTS} rows={attempts} keyOf={({ at }) => at} />
            )}
            <Verbatim>{JSON.stringify(JSON.parse(body), null, 2)}</Verbatim>
          </Stack>
        )}
      </Loaded>
    </Modal>
  );
}
