import { Text } from '@mantine/core';
import { Activity, SearchX } from 'lucide-react';
import type { EventDto } from '#sdk';
import { TRIGGER_NAMES } from '#wording';
import { useProjectsAndBoard } from '../api/lists.js';
import { useApiQuery } from '../api/queries.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { Dim } from '../ui/dim.js';
import { ClearFilters, FilterBar, SelectFilter, TextFilter, useFilters } from '../ui/filters.js';
import { TextLink } from '../ui/links.js';
import { Page, Panel, Section } from '../ui/page.js';
import { PAGE_SIZE, Pager, useCursor } from '../ui/pager.js';
import { pathTo } from '../ui/paths.js';
import { Empty, Loaded } from '../ui/states.js';
import { Status } from '../ui/status.js';
import { DECISION } from '../ui/statuses.js';
import { RelativeTime } from '../ui/time.js';
import { describeEvent, nameOfActor, nameOfType } from './event-words.js';
import { Explain } from './explain.js';

const FILTERS = ['type', 'project', 'ref'] as const;

const TYPES = [
  ...Object.keys(TRIGGER_NAMES),
  ...['run.started', 'run.needs_approval', 'run.stuck', 'run.limited', 'run.completed', 'run.failed', 'run.canceled'],
  ...['request.held', 'request.released', 'request.parked', 'request.unparked', 'request.dropped'],
].map((value) => ({ value, label: nameOfType(value) }));

/** What came of the event, or else why nothing did. */
function linkOf({ runId, decision, ref }: EventDto): string | undefined {
  if (runId) return pathTo.run(runId);
  if (decision?.requestId) return pathTo.request(decision.requestId);
  return ref ? pathTo.explanation(ref) : undefined;
}

function Happening({ event }: { event: EventDto }) {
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
      <Text size="xs" c="dimmed">
        {[decision?.detail, ...passedOver.map(({ routeId, detail }) => `${routeId}: ${detail}`)]
          .filter(Boolean)
          .join(' · ')}
      </Text>
    </>
  );
}

const COLUMNS: Column<EventDto>[] = [
  {
    header: 'Decision',
    hideHeader: 'phone',
    width: 124,
    phoneWidth: 38,
    cell: ({ decision }) => <Status look={DECISION[decision?.outcome ?? 'undecided']} iconOnly="phone" />,
  },
  { header: 'Event', wrap: true, cell: (event) => <Happening event={event} /> },
  { header: 'By', width: 150, from: 'tablet', cell: ({ actor }) => <span title={actor}>{nameOfActor(actor)}</span> },
  { header: 'Through', width: 84, from: 'desktop', dim: true, cell: ({ cause }) => cause },
  {
    header: 'When',
    width: 84,
    phoneWidth: 76,
    align: 'right',
    dim: true,
    cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
  },
];

export function ActivityScreen() {
  const { values, isFiltered } = useFilters(FILTERS);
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
        <Panel>
          <Loaded query={page} rows={8}>
            {({ events }) => (
              <DataTable
                label="Events"
                columns={COLUMNS}
                rows={events}
                keyOf={({ id }) => id}
                linkOf={linkOf}
                empty={
                  isFiltered || cursor ? (
                    <Empty icon={SearchX} title="No event fits these filters">
                      <ClearFilters names={FILTERS} />
                    </Empty>
                  ) : (
                    <Empty
                      icon={Activity}
                      title="Nothing has happened yet"
                      description="Every change in a project appears here, with what routing made of it."
                    />
                  )
                }
              />
            )}
          </Loaded>
        </Panel>
        <Pager nextCursor={page.data?.nextCursor ?? null} />
      </Section>
    </Page>
  );
}
