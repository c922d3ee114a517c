import { Button } from '@mantine/core';
import { useState } from 'react';
import type { CardDetailDto, RunDto } from '#sdk';
import { nameOfActor } from '#wording';
import { useApiQuery } from '../api/queries.js';
import { purposeOf, RunTime, VERDICT_COLUMN } from '../runs/run-columns.js';
import { DataTable, timeColumn, type Column } from '../ui/data-table.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Section } from '../ui/page.js';
import { runStyleOf, Status } from '../ui/status.js';
import { RelativeTime } from '../ui/time.js';
import classes from './card-screen.module.css';

const RUNS_SHOWN = 20;
const HISTORY_SHOWN = 12;

const COLUMNS: Column<RunDto>[] = [
  { header: 'Status', width: 120, cell: (run) => <Status status={runStyleOf(run)} /> },
  VERDICT_COLUMN,
  { header: 'Agent', cell: (run) => <TextLink to={pathTo.run(run.id)}>{run.agentProfile}</TextLink> },
  { header: 'For', from: 'tablet', dim: true, cell: (run) => run.routeName ?? purposeOf(run, 'Its assignment') },
  { header: 'Ran', width: 76, from: 'tablet', align: 'right', dim: true, cell: (run) => <RunTime run={run} /> },
  timeColumn('Updated', 88, (run) => run.updatedAt),
];

export function CardRuns({ card: { ref } }: { card: CardDetailDto }) {
  const page = useApiQuery(['card runs', ref], (api) => api.listRuns({ query: { ref, limit: RUNS_SHOWN } })).data;
  if (!page?.runs.length) return null;
  const all = page.nextCursor && <TextLink to={`/runs?ref=${encodeURIComponent(ref)}`}>See all</TextLink>;
  return (
    <Section title="Runs" actions={all}>
      <DataTable label="Runs" columns={COLUMNS} rows={page.runs} linkOf={({ id }) => pathTo.run(id)} />
    </Section>
  );
}

export function CardHistory({ card: { history } }: { card: CardDetailDto }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = history.slice(showsAll ? 0 : -HISTORY_SHOWN).reverse();
  return (
    <Section title="History" count={history.length}>
      <ol className={classes.history}>
        {shown.map(({ id, actor, detail, createdAt }) => (
          <li key={id}>
            <span>
              <strong>{nameOfActor(actor)}</strong> {detail}
            </span>
            <RelativeTime at={createdAt} />
          </li>
        ))}
      </ol>
      {shown.length < history.length && (
        <Button variant="subtle" color="gray" onClick={() => setShowsAll(true)}>
          Show all
        </Button>
      )}
    </Section>
  );
}
