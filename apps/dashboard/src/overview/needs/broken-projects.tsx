import { Button } from '@mantine/core';
import { CircleAlert } from 'lucide-react';
import { Link } from 'react-router';
import type { ProjectDto } from '#sdk';
import { readAllPages } from '../../api/queries.js';
import { whatIsMissing } from '../../projects/project-words.js';
import { ActionButton } from '../../ui/action-button.js';
import { pathTo } from '../../ui/paths.js';
import type { ReadNeeds } from './need.js';

function troubleOf(project: ProjectDto) {
  const { id, lastError, credential, missingPermissions } = project;
  if (lastError ?? credential === 'unreadable') {
    const detail = lastError ?? "This server's secret key does not open its credential.";
    return [{ id, title: `Project ${id} cannot be read`, detail }];
  }
  const missesTriggers = missingPermissions.some(({ blocksRoutes }) => blocksRoutes);
  return missesTriggers ? [{ id, title: `Project ${id} misses triggers`, detail: whatIsMissing(project) }] : [];
}

export const brokenProjects: ReadNeeds = async (api) => {
  const projects = await readAllPages(
    (query) => api.listProjects({ query }),
    ({ projects }) => projects,
  );
  return projects.flatMap(troubleOf).map(({ id, title, detail }) => ({
    key: id,
    look: { label: 'Broken project', tone: 'bad', icon: CircleAlert },
    title,
    detail,
    actions: (
      <>
        <ActionButton size="xs" act={(api) => api.resync()} done="Every project is being polled.">
          Poll now
        </ActionButton>
        <Button component={Link} to={pathTo.project(id)} size="xs" variant="default">
          Open
        </Button>
      </>
    ),
  }));
};
