import { Copy, Pause, Play, Trash2 } from 'lucide-react';
import { useNavigate } from 'react-router';
import type { Route } from '#sdk';
import { describeResume } from '#wording';
import { usePauses } from '../api/lists.js';
import { quoted } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { RowMenu } from '../ui/row-menu.js';
import { toInput } from './route-model.js';

interface RouteMenuProps {
  route: Route;
  isPaused: boolean;
  onDeleted?: () => void;
}

export function RouteMenu({ route, isPaused, onDeleted }: RouteMenuProps) {
  const navigate = useNavigate();
  const { id, ...definition } = toInput(route);
  const body = { routeId: id };
  const name = quoted(route.name);
  const pauses = usePauses().data ?? [];
  const copy = { ...definition, name: `${route.name} (copy)` };
  return (
    <RowMenu
      of={route.name}
      entries={[
        isPaused
          ? {
              label: 'Resume',
              needs: 'member',
              icon: Play,
              act: (api) => api.resume({ body }),
              done: describeResume(name, { pauses }),
            }
          : {
              label: 'Pause',
              needs: 'member',
              icon: Pause,
              act: (api) => api.pause({ body }),
              done: `Paused ${name}. Its work waits in line.`,
            },
        { label: 'Duplicate', icon: Copy, open: () => void navigate(pathTo.newRoute(), { state: { copy } }) },
        !route.managedBy && {
          label: 'Delete',
          icon: Trash2,
          act: (api) => api.deleteRoute({ path: { id: route.id } }),
          done: `Deleted ${name}.`,
          onSuccess: onDeleted,
          confirmation: {
            title: `Delete “${route.name}”?`,
            body: 'Its waiting requests are parked for 30 days, in case it is put back. Runs that have begun carry on, and past ones stay. This cannot be undone.',
            verb: 'Delete route',
            danger: true,
          },
        },
      ]}
    />
  );
}
