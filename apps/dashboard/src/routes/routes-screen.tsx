import { Group, Pagination, Text, TextInput } from '@mantine/core';
import { Plus, Route as RouteIcon, Search } from 'lucide-react';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import type { Route } from '#sdk';
import { counted, TRIGGER_NAMES } from '#wording';
import { useRoutes } from '../api/lists.js';
import { WriteButton } from '../ui/action-button.js';
import { Page, Panel } from '../ui/page.js';
import { pathTo } from '../ui/paths.js';
import { Empty, Loaded } from '../ui/states.js';
import { RouteTable } from './route-table.js';
import { agentNameOf } from './route-words.js';

const PAGE_SIZE = 50;

const wordsOf = (route: Route) =>
  [route.id, route.name, route.trigger.projectId, TRIGGER_NAMES[route.trigger.type], agentNameOf(route)]
    .join(' ')
    .toLowerCase();

function NewRouteButton() {
  const navigate = useNavigate();
  return (
    <WriteButton variant="filled" icon={Plus} onClick={() => void navigate(pathTo.newRoute())}>
      New route
    </WriteButton>
  );
}

function SearchableRoutes({ routes }: { routes: Route[] }) {
  const [search, setSearch] = useState('');
  const [wantedPage, setPage] = useState(1);
  const fitting = routes.filter((route) => wordsOf(route).includes(search.trim().toLowerCase()));
  const pages = Math.ceil(fitting.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(wantedPage, pages));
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
      <Panel>
        <RouteTable
          routes={fitting.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
          empty={<Empty icon={Search} title="No route fits this search" />}
        />
      </Panel>
      <Pagination size="sm" hideWithOnePage withControls={false} total={pages} value={page} onChange={setPage} />
    </>
  );
}

export function RoutesScreen() {
  return (
    <Page title="Routes" actions={<NewRouteButton />}>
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
