import { Stack } from '@mantine/core';
import { ScrollText } from 'lucide-react';
import type { AuditEntryDto } from '#sdk';
import { nameOfActor } from '#wording';
import { useKeys, usePeople } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { DataTable, timeColumn, type Column } from '../ui/data-table.js';
import { SelectFilter, useFilters } from '../ui/filters.js';
import { Section } from '../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../ui/pager.js';
import { Empty } from '../ui/states.js';
import { Verbatim } from '../ui/text.js';

const KINDS = ['route', 'project', 'budgets', 'person', 'session', 'key', 'token', 'webhook', 'integration'];

function Summary({ entry: { description, changes, details } }: { entry: AuditEntryDto }) {
  const lines = [
    ...changes.map(
      ({ path, before, after }) => `${path}: ${before === null ? '' : `${before} → `}${after ?? '(removed)'}`,
    ),
    ...details.map(({ path, value }) => `${path}: ${value}`),
  ];
  if (!lines.length) return description;
  return (
    <details>
      <summary style={{ cursor: 'pointer' }}>{description}</summary>
      <Stack my={6}>
        <Verbatim>{lines.join('\n')}</Verbatim>
      </Stack>
    </details>
  );
}

const COLUMNS: Column<AuditEntryDto>[] = [
  { header: 'What', wrap: true, cell: (entry) => <Summary entry={entry} /> },
  {
    header: 'Who',
    width: 200,
    phoneWidth: 96,
    dim: true,
    cell: ({ actor }) => <span title={actor}>{nameOfActor(actor)}</span>,
  },
  { header: 'From', width: 140, from: 'desktop', dim: true, cell: ({ address }) => address },
  timeColumn('When', 88, ({ createdAt }) => createdAt),
];

export function AuditTrail() {
  const { values, isFiltered } = useFilters(['kind', 'person', 'key']);
  const asked = {
    kind: values.kind,
    personId: values.person,
    keyId: values.key,
    cursor: useCursor(),
    limit: PAGE_SIZE,
  };
  const query = useApiQuery(['audit', asked], (api) => api.listAudit({ query: asked }), { keepPrevious: true });
  const keys = useKeys().data?.map(({ id, name, prefix }) => ({ value: id, label: `${name} (${prefix}…)` }));
  const people = usePeople().data?.map(({ id, name }) => ({ value: id, label: name }));
  const filters = (
    <>
      <SelectFilter name="kind" label="Kind" options={KINDS} />
      <SelectFilter name="person" label="Person" options={people} />
      <SelectFilter name="key" label="Key" options={keys} />
    </>
  );
  return (
    <Section title="Audit trail" description="Who changed what. Secrets are never recorded." actions={filters}>
      <DataTable
        label="Audit trail"
        query={query}
        columns={COLUMNS}
        rows={query.data?.entries}
        empty={
          <Empty
            icon={ScrollText}
            title={isFiltered ? 'No entry fits these filters' : 'Nothing has been changed yet'}
          />
        }
      />
      <Pager nextCursor={query.data?.nextCursor} />
    </Section>
  );
}
