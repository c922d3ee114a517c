import { Injectable } from '@nestjs/common';
import { hasTracker, type Project } from '#domain/projects';
import { Parking } from '#pipeline/agent-lock';
import { PARALLAX } from '#platform/events';

/** Parks a removed project's requests, and lets them go on once it is back and its items are up to date. */
@Injectable()
export class AbsentProjects {
  constructor(private readonly parking: Parking) {}

  resume({ orgId, id: projectId }: Project): Promise<void> {
    return this.parking.unpark(orgId, { projectId }, 'project-unpolled', { actor: PARALLAX, cause: 'poll' });
  }

  async parkOrUnpark(project: Project, actor: string): Promise<void> {
    const { orgId, id: projectId } = project;
    const by = { actor, cause: 'project-saved' };
    if (project.removedAt) return this.parking.park(orgId, { projectId }, 'project-removed', by);
    if (awaitsPoll(project)) await this.parking.park(orgId, { projectId }, 'project-unpolled', by);
    else await this.parking.unpark(orgId, { projectId }, 'project-unpolled', by);
    await this.parking.unpark(orgId, { projectId }, 'project-removed', by);
  }
}

/** Whether the project has yet to be polled. Until then, its stored items may be out of date. */
export const awaitsPoll = (project: Project) => hasTracker(project) && !project.lastPolledAt;
