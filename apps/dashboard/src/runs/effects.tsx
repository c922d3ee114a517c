import { Text } from '@mantine/core';
import type { EffectDto, RunDto } from '#sdk';
import { capitalised } from '#wording';
import { useAllPages } from '../api/queries.js';
import { ActionButton } from '../ui/action-button.js';
import { DataTable, statusColumn, timeColumn, type Column } from '../ui/data-table.js';
import { quoted } from '../ui/format.js';
import { Section } from '../ui/page.js';
import { EFFECT_STATUS } from '../ui/status.js';
import { Caption } from '../ui/text.js';
import { RelativeTime } from '../ui/time.js';

const COLUMNS: Column<EffectDto>[] = [
  statusColumn(124, ({ status }) => EFFECT_STATUS[status]),
  { header: 'Write', wrap: true, cell: (effect) => <Write {...effect} /> },
  { header: 'Attempts', width: 80, from: 'tablet', align: 'right', dim: true, cell: ({ attempts }) => attempts },
  timeColumn('When', 84, (effect) => effect.settledAt ?? effect.createdAt),
];

function Write({ description, history, lastError, status }: EffectDto) {
  const hadErrors = history.some(({ error }) => error);
  return (
    <>
      {capitalised(description)}
      {hadErrors
        ? history.map(({ number, at, error }) => (
            <Text key={number} size="xs" c="dimmed">
              Attempt {number}, <RelativeTime at={at} />: {error ?? (status === 'landed' ? 'landed' : 'sent')}
            </Text>
          ))
        : lastError && <Caption>{lastError}</Caption>}
    </>
  );
}

type NamedRun = Pick<RunDto, 'id' | 'title'>;

export function RetryEffectsButton({ run }: { run: NamedRun }) {
  return (
    <ActionButton
      size="xs"
      act={(api) => api.retryEffects({ path: { id: run.id } })}
      done={`The writes of ${quoted(run.title)} will be sent again.`}
    >
      Send again
    </ActionButton>
  );
}

export function Effects({ run }: { run: NamedRun }) {
  const runId = run.id;
  const query = useAllPages(['effects', runId], (api, page) => api.listEffects({ query: { ...page, runId } }), {
    isSettling: (effects) => effects.some(({ status }) => status === 'pending'),
  });
  if (query.isPending || query.data?.length === 0) return null;
  const hasFailed = query.data?.some(({ status }) => status === 'failed');
  return (
    <Section title="Effects" count={query.data?.length} actions={hasFailed && <RetryEffectsButton run={run} />}>
      <DataTable label="Effects" query={query} columns={COLUMNS} rows={query.data?.toReversed()} />
    </Section>
  );
}
