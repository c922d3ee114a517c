import { Code } from '@mantine/core';
import { Terminal } from 'lucide-react';
import type { CommandDto } from '#sdk';
import { useApiQuery } from '../api/queries.js';
import { DataTable, timeColumn, type Column } from '../ui/data-table.js';
import { Section } from '../ui/page.js';
import { Empty } from '../ui/states.js';

const COLUMNS: Column<CommandDto>[] = [
  { header: 'Command', wrap: true, cell: ({ verb, flags }) => <Code>{['parallax', verb, ...flags].join(' ')}</Code> },
  { header: 'Who', width: 200, phoneWidth: 96, dim: true, cell: ({ keyName }) => keyName },
  timeColumn('Began', 88, ({ startedAt }) => startedAt),
];

export function RunningCommands() {
  const query = useApiQuery(['commands'], (api) => api.listCommands(), { refetchInterval: 3000 });
  return (
    <Section
      title="Running commands"
      description="Verbs and flag names only. Values stay on the machine that runs them."
    >
      <DataTable
        label="Running commands"
        query={query}
        columns={COLUMNS}
        rows={query.data?.commands}
        empty={<Empty icon={Terminal} title="No command is running" />}
      />
    </Section>
  );
}
