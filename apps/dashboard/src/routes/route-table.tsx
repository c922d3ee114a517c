import { Switch } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Route } from '#sdk';
import { projectsInBrief, TRIGGER_NAMES } from '#wording';
import { useSources } from '../api/sources.js';
import { usePauses } from '../api/lists.js';
import { useReadOnly } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { ACTS } from '../ui/click-guard.js';
import { NameCell } from '../ui/config-owned.js';
import { DataTable, type Column } from '../ui/data-table.js';
import { quoted } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { AGENT_STATUS } from '../ui/status.js';
import { RouteMenu } from './route-menu.js';
import { agentNameOf, toInput } from './route-model.js';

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
        route.enabled
          ? `Enabled ${quoted(name)}.`
          : `Disabled ${quoted(name)}. Its waiting work is parked until it is enabled.`,
    },
  );
  return (
    <Switch
      size="xs"
      wrapperProps={ACTS}
      aria-label={`Enable ${name}`}
      aria-busy={isPending}
      disabled={readOnly || !!managedBy}
      checked={isPending ? variables : enabled}
      onChange={({ target }) => isPending || mutate(target.checked)}
    />
  );
}

export function RouteTable(props: { rows: Route[] | undefined; query?: UseQueryResult; empty: ReactNode }) {
  const paused = new Set(usePauses().data?.map(({ routeId }) => routeId));
  const sources = useSources();
  const columns: Column<Route>[] = [
    { header: 'Enabled', hideHeader: true, width: 56, cell: (route) => <EnabledSwitch route={route} /> },
    {
      header: 'Route',
      cell: ({ id, name, managedBy }) => (
        <NameCell to={pathTo.route(id)} name={name} isFromConfig={!!managedBy} status={paused.has(id) && PAUSED} />
      ),
    },
    { header: 'When', width: 190, from: 'tablet', dim: true, cell: ({ trigger }) => TRIGGER_NAMES[trigger.type] },
    { header: 'Project', width: 160, from: 'desktop', dim: true, cell: projectsInBrief },
    { header: 'Agent', width: 140, from: 'tablet', cell: (route) => agentNameOf(route, sources) },
    { header: 'Priority', width: 72, from: 'desktop', align: 'right', dim: true, cell: ({ priority }) => priority },
    {
      header: 'Actions',
      hideHeader: true,
      width: 54,
      cell: (route) => <RouteMenu route={route} isPaused={paused.has(route.id)} />,
    },
  ];
  return <DataTable label="Routes" columns={columns} linkOf={({ id }) => pathTo.route(id)} {...props} />;
}
