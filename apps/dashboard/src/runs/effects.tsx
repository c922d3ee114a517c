import { Text } from '@mantine/core';
import type { EffectDto } from '#sdk';
import { capitalised } from '#wording';
import { useAllPages } from '../api/queries.js';
import { ActionButton } from '../ui/action-button.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Panel, Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Status } from '../ui/status.js';
import { EFFECT_STATUS } from '../ui/statuses.js';
import { RelativeTime } from '../ui/time.js';

const COLUMNS: Column<EffectDto>[] = [
  {
    header: 'Status',
    hideHeader: 'phone',
    width: 124,
    phoneWidth: 38,
    cell: ({ status }) => <Status look={EFFECT_STATUS[status]} iconOnly="phone" />,
  },
  { header: 'Write', wrap: true, cell: (effect) => <Write {...effect} /> },
  { header: 'Attempts', width: 80, from: 'tablet', align: 'right', dim: true, cell: ({ attempts }) => attempts },
  {
    header: 'When',
    width: 84,
    align: 'right',
    dim: true,
    cell: (effect) => <RelativeTime at={effect.settledAt ?? effect.createdAt} />,
  },
];

function Write({ description, history, lastError, status }: EffectDto) {
  const wasTroubled = history.some(({ error }) => error);
  return (
    <>
      {capitalised(description)}
      {wasTroubled
        ? history.map(({ number, at, error }) => (
            <Text key={number} size="xs" c="dimmed">
              Attempt {number}, <RelativeTime at={at} />: {error ?? (status === 'landed' ? 'landed' : 'sent')}
            </Text>
          ))
        : lastError && (
            <Text size="xs" c="dimmed">
              {lastError}
            </Text>
          )}
    </>
  );
}

export function RetryEffectsButton({ runId }: { runId: string }) {
  return (
    <ActionButton
      size="xs"
      act={(api) => api.retryEffects({ path: { id: runId } })}
      done="The writes will be sent again."
    >
      Send again
    </ActionButton>
  );
}

export function Effects({ runId }: { runId: string }) {
  const query = useAllPages(
    ['effects', runId],
    (api, page) => api.listEffects({ query: { ...page, runId } }),
    (page) => page.effects,
    { isSettling: (effects) => effects.some(({ status }) => status === 'pending') },
  );
  if (query.isPending || query.data?.length === 0) return null;
  const hasFailed = query.data?.some(({ status }) => status === 'failed');
  return (
    <Section title="Effects" count={query.data?.length} actions={hasFailed && <RetryEffectsButton runId={runId} />}>
      <Panel>
        <Loaded query={query}>
          {(effects) => (
            <DataTable label="Effects" columns={COLUMNS} rows={effects.toReversed()} keyOf={({ id }) => id} />
          )}
        </Loaded>
      </Panel>
    </Section>
  );
}
