import { Text } from '@mantine/core';
import { Activity } from 'lucide-react';
import type { EventDto } from '#sdk';
import { nameOfActor, TRIGGER_NAMES } from '#wording';
import { useProjectsAndBoard } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { DataTable, statusColumn, timeColumn, type Column } from '../ui/data-table.js';
import { EmptyList, FilterBar, SelectFilter, TextFilter, useFilters } from '../ui/filters.js';
import { pathTo, TextLink } from '../ui/links.js';
import { Page, Section } from '../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../ui/pager.js';
import { DECISION } from '../ui/status.js';
import { Caption, Dim } from '../ui/text.js';
import { describeEvent, nameOfType } from './event-words.js';
import { Explain } from './explanation.js';

const FILTERS = ['type', 'project', 'ref'] as const;

const TYPES = [
  ...Object.keys(TRIGGER_NAMES),
  'run.started',
  'run.needs_approval',
  'run.asked',
  'run.stuck',
  'run.limited',
  'run.completed',
  'run.failed',
  'run.canceled',
  'request.held',
  'request.released',
  'request.parked',
  'request.unparked',
  'request.dropped',
].map((value) => ({ value, label: nameOfType(value) }));

/** Links to the event's run or request, or else to the explanation of why it has none. */
function linkOf({ runId, decision, ref }: EventDto): string | undefined {
  if (runId) return pathTo.run(runId);
  if (decision?.requestId) return pathTo.request(decision.requestId);
  return ref ? pathTo.explanation(ref) : undefined;
}

function EventSummary({ event }: { event: EventDto }) {
  const { decision, ref, title } = event;
  const link = linkOf(event);
  const passedOver = decision?.candidates?.filter(({ routeId }) => routeId !== decision.routeId) ?? [];
  return (
    <>
      <Text truncate>
        {link ? (
          <TextLink to={link} strong>
            {describeEvent(event)}
          </TextLink>
        ) : (
          <Text span fw={500}>
            {describeEvent(event)}
          </Text>
        )}
        <Dim>&ensp;{[ref, title].filter(Boolean).join(' · ')}</Dim>
      </Text>
      <Caption>
        {[decision?.detail, ...passedOver.map(({ routeId, detail }) => `${routeId}: ${detail}`)]
          .flatMap((detail) => (detail ? nameOfActor(detail) : []))
          .join(' · ')}
      </Caption>
    </>
  );
}

const COLUMNS: Column<EventDto>[] = [
  statusColumn(124, ({ decision }) => DECISION[decision?.outcome ?? 'undecided'], 'Decision'),
  { header: 'Event', wrap: true, cell: (event) => <EventSummary event={event} /> },
  { header: 'By', width: 150, from: 'tablet', cell: ({ actor }) => <span title={actor}>{nameOfActor(actor)}</span> },
  { header: 'Through', width: 84, from: 'desktop', dim: true, cell: ({ cause }) => cause },
  timeColumn('When', 84, ({ createdAt }) => createdAt, 76),
];

export function ActivityScreen() {
  const { values } = useFilters(FILTERS);
  const cursor = useCursor();
  const query = { type: values.type, projectId: values.project, ref: values.ref, cursor, limit: PAGE_SIZE };
  const page = useApiQuery(['events', query], (api) => api.listEvents({ query }), { keepPrevious: true });
  return (
    <Page title="Activity">
      <Explain />
      <Section
        title="Events"
        actions={
          <FilterBar names={FILTERS}>
            <SelectFilter name="type" label="Type" options={TYPES} />
            <SelectFilter name="project" label="Project" options={useProjectsAndBoard().map(({ id }) => id)} />
            <TextFilter name="ref" label="Item" placeholder="Item ref" />
          </FilterBar>
        }
      >
        <DataTable
          label="Events"
          query={page}
          skeletonRows={8}
          columns={COLUMNS}
          rows={page.data?.events}
          linkOf={linkOf}
          empty={
            <EmptyList
              what="event"
              filters={FILTERS}
              icon={Activity}
              title="Nothing has happened yet"
              description="Every change in a project appears here, with what routing made of it."
            />
          }
        />
        <Pager nextCursor={page.data?.nextCursor} />
      </Section>
    </Page>
  );
}
