import { useDisclosure } from '@mantine/hooks';
import { FolderGit2, Plus, RefreshCw } from 'lucide-react';
import type { ProjectDto } from '#sdk';
import { useProjects } from '../api/lists.js';
import { ActionButton, WriteButton } from '../ui/action-button.js';
import { NameCell } from '../ui/config-owned.js';
import { DataTable, timeColumn, type Column } from '../ui/data-table.js';
import { formatCount } from '../ui/format.js';
import { pathTo } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Status } from '../ui/status.js';
import { ProjectDialog } from './project-dialog.js';
import { projectStyleOf } from './project-status.js';
import { Watches } from './watches.js';

const COLUMNS: Column<ProjectDto>[] = [
  {
    header: 'Project',
    cell: ({ id, managedBy }) => <NameCell to={pathTo.project(id)} name={id} isFromConfig={managedBy === 'config'} />,
  },
  { header: 'Watches', from: 'tablet', dim: true, cell: (project) => <Watches project={project} /> },
  { header: 'Status', width: 120, cell: (project) => <Status status={projectStyleOf(project)} /> },
  {
    header: 'Open items',
    width: 96,
    from: 'desktop',
    align: 'right',
    cell: (project) => project.isPolled && project.openItems.toLocaleString(),
  },
  {
    header: 'Quota left',
    width: 120,
    from: 'tablet',
    align: 'right',
    dim: true,
    cell: ({ quota }) => quota && `${formatCount(quota.remaining)} of ${formatCount(quota.limit)}`,
  },
  timeColumn('Last poll', 96, ({ lastPolledAt }) => lastPolledAt),
];

export function ProjectsScreen() {
  const query = useProjects();
  const [isCreating, creating] = useDisclosure();
  const actions = (
    <>
      {query.data?.some(({ isPolled }) => isPolled) && (
        <ActionButton needs="member" icon={RefreshCw} act={(api) => api.resync()} done="Polling every project">
          Poll now
        </ActionButton>
      )}
      <WriteButton variant="filled" icon={Plus} onClick={creating.open}>
        New project
      </WriteButton>
    </>
  );
  return (
    <Page title="Projects" actions={actions}>
      <Loaded query={query}>
        {(projects) =>
          projects.length ? (
            <DataTable label="Projects" columns={COLUMNS} rows={projects} linkOf={({ id }) => pathTo.project(id)} />
          ) : (
            <Empty
              icon={FolderGit2}
              title="No projects yet"
              description="A project is a repository, a tracker's team or a source of webhooks for Parallax to watch."
            />
          )
        }
      </Loaded>
      {isCreating && <ProjectDialog onClose={creating.close} />}
    </Page>
  );
}
