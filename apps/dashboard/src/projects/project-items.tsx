import { TextInput } from '@mantine/core';
import { useDebouncedState } from '@mantine/hooks';
import { Search } from 'lucide-react';
import type { ItemSummaryDto } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { shortRef } from '../ui/format.js';
import { OutsideLink } from '../ui/links.js';
import { Section } from '../ui/page.js';
import { Empty } from '../ui/states.js';

const SHOWN = 20;

const COLUMNS: Column<ItemSummaryDto>[] = [
  {
    header: 'Item',
    width: 100,
    phoneWidth: 84,
    dim: true,
    cell: ({ ref, url }) => <OutsideLink href={url}>{shortRef(ref)}</OutsideLink>,
  },
  { header: 'Title', cell: ({ title }) => title },
  { header: 'Labels', width: 220, from: 'desktop', dim: true, cell: ({ labels }) => labels.join(', ') },
  { header: 'State', width: 90, from: 'tablet', dim: true, cell: ({ state }) => state },
];

export function ProjectItems({ id }: { id: string }) {
  const [search, setSearch] = useDebouncedState('', 200);
  const asked = { search: search || undefined, limit: SHOWN };
  const query = useApiQuery(['items', id, asked], (api) => api.listProjectItems({ path: { id }, query: asked }), {
    keepPrevious: true,
  });
  const box = (
    <TextInput
      size="xs"
      aria-label="Search items"
      placeholder="Search"
      maxLength={200}
      leftSection={<Search size={13} />}
      onChange={({ target }) => setSearch(target.value)}
    />
  );
  return (
    <Section
      title="Stored items"
      description={query.data?.nextCursor && `The newest ${SHOWN}. Search for the rest.`}
      actions={box}
    >
      <DataTable
        label="Stored items"
        query={query}
        columns={COLUMNS}
        rows={query.data?.items}
        keyOf={({ ref }) => ref}
        empty={<Empty title={search ? 'No item fits this search' : 'No items yet'} />}
      />
    </Section>
  );
}
