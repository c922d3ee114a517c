import { Group, Switch, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Route } from '#sdk';
import { TRIGGER_NAMES } from '#wording';
import { usePauses } from '../api/lists.js';
import { useReadOnly } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { ConfigMark } from '../ui/config-owned.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { TextLink } from '../ui/links.js';
import { pathTo } from '../ui/paths.js';
import { Status } from '../ui/status.js';
import { AGENT_STATUS } from '../ui/statuses.js';
import { RouteMenu } from './route-menu.js';
import { agentNameOf, toInput } from './route-words.js';

const PAUSED = { ...AGENT_STATUS.paused, meaning: 'It still matches, and its work waits until it is resumed.' };

function EnabledSwitch({ route: { id, name, enabled, managedBy } }: { route: Route }) {
  const readOnly = useReadOnly();
  const { mutate, isPending, variables } = useAction(
    async (api, enabled: boolean) => {
      // The list may be old, and must not undo an edit made since.
      const { route, version } = await api.getRoute({ path: { id } });
      return api.replaceRoute({ path: { id }, query: { version }, body: { ...toInput(route), enabled } });
    },
    {
      done: ({ route }) =>
        route.enabled ? 'Route enabled' : 'Route disabled. Its waiting work is parked until it is enabled.',
    },
  );
  return (
    <Switch
      size="xs"
      aria-label={`Enable ${name}`}
      disabled={readOnly || !!managedBy}
      checked={isPending ? variables : enabled}
      onChange={({ target }) => isPending || mutate(target.checked)}
    />
  );
}

export function RouteTable({ routes, empty }: { routes: Route[]; empty: ReactNode }) {
  const paused = new Set(usePauses().data?.map(({ routeId }) => routeId));
  const columns: Column<Route>[] = [
    { header: 'Enabled', hideHeader: true, width: 56, cell: (route) => <EnabledSwitch route={route} /> },
    {
      header: 'Route',
      cell: ({ id, name, managedBy }) => (
        <Group gap={8} wrap="nowrap">
          <Text truncate component="span">
            <TextLink strong to={pathTo.route(id)}>
              {name}
            </TextLink>
          </Text>
          {managedBy && <ConfigMark />}
          {paused.has(id) && <Status look={PAUSED} iconOnly="phone" />}
        </Group>
      ),
    },
    { header: 'When', width: 190, from: 'tablet', dim: true, cell: ({ trigger }) => TRIGGER_NAMES[trigger.type] },
    { header: 'Project', width: 130, from: 'desktop', dim: true, cell: ({ trigger }) => trigger.projectId },
    { header: 'Agent', width: 140, from: 'tablet', cell: agentNameOf },
    { header: 'Priority', width: 72, from: 'desktop', align: 'right', dim: true, cell: ({ priority }) => priority },
    {
      header: 'Actions',
      hideHeader: true,
      width: 54,
      cell: (route) => <RouteMenu route={route} isPaused={paused.has(route.id)} />,
    },
  ];
  return (
    <DataTable
      label="Routes"
      columns={columns}
      rows={routes}
      keyOf={({ id }) => id}
      linkOf={({ id }) => pathTo.route(id)}
      empty={empty}
    />
  );
}
