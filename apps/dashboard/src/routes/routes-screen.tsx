import { Group, Text, TextInput } from '@mantine/core';
import { Route as RouteIcon, Search } from 'lucide-react';
import { useState } from 'react';
import type { Route, SourceDto } from '#sdk';
import { counted, projectIdsOf, TRIGGER_NAMES } from '#wording';
import { useRoutes } from '../api/lists.js';
import { useSources } from '../api/sources.js';
import { NewPageButton } from '../ui/action-button.js';
import { pathTo } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { usePages } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { agentNameOf } from './route-model.js';
import { RouteTable } from './route-table.js';

const PAGE_SIZE = 50;

const wordsOf = (route: Route, sources: SourceDto[]) =>
  [route.id, route.name, ...projectIdsOf(route), TRIGGER_NAMES[route.trigger.type], agentNameOf(route, sources)]
    .join(' ')
    .toLowerCase();

function SearchableRoutes({ routes }: { routes: Route[] }) {
  const [search, setSearch] = useState('');
  const sources = useSources();
  const fitting = routes.filter((route) => wordsOf(route, sources).includes(search.trim().toLowerCase()));
  const { rows, pagination, setPage } = usePages(fitting, PAGE_SIZE);
  return (
    <>
      <Group justify="space-between" gap={8} mb={-12}>
        <TextInput
          w={280}
          maw="100%"
          aria-label="Search routes"
          placeholder="Name, project or agent"
          leftSection={<Search size={14} />}
          value={search}
          onChange={({ target }) => (setSearch(target.value), setPage(1))}
        />
        <Text c="dimmed">{counted(fitting.length, 'route')}. Of those that match an event, the highest here wins.</Text>
      </Group>
      <RouteTable rows={rows} empty={<Empty icon={Search} title="No route fits this search" />} />
      {pagination}
    </>
  );
}

export function RoutesScreen() {
  const create = (
    <NewPageButton variant="filled" to={pathTo.newRoute()}>
      New route
    </NewPageButton>
  );
  return (
    <Page title="Routes" actions={create}>
      <Loaded query={useRoutes()}>
        {(routes) =>
          routes.length ? (
            <SearchableRoutes routes={routes} />
          ) : (
            <Empty
              icon={RouteIcon}
              title="No routes yet"
              description="A route says which agent starts, with what prompt, when something happens in a project."
            />
          )
        }
      </Loaded>
    </Page>
  );
}
