import { Injectable, type OnModuleInit } from '@nestjs/common';
import { hasTracker, Projects, type Project } from '#domain/projects';
import { Parking } from '#pipeline/agent-lock';
import { PARALLAX } from '#platform/events';
import { Router } from '../router.js';

/** Parks a removed project's requests, and lets them go on once it is back and its items are up to date. */
@Injectable()
export class AbsentProjects implements OnModuleInit {
  constructor(
    private readonly projects: Projects,
    private readonly parking: Parking,
    private readonly router: Router,
  ) {}

  onModuleInit(): void {
    // What has been read from the tracker will not be read again, so it is routed while the project still exists.
    this.projects.removing.on(async ({ uid }) => void (await this.router.decidePending(uid)));
    this.projects.changed.on(({ project, actor }) => this.follow(project, actor));
    this.projects.caughtUp.on(({ orgId, id: projectId }) =>
      this.parking.unpark(orgId, { projectId }, 'project-unpolled', { actor: PARALLAX, cause: 'poll' }),
    );
  }

  private async follow(project: Project, actor: string): Promise<void> {
    const { orgId, id: projectId } = project;
    const by = { actor, cause: 'project-saved' };
    if (project.removedAt) return this.parking.park(orgId, { projectId }, 'project-removed', by);
    if (awaitsPoll(project)) await this.parking.park(orgId, { projectId }, 'project-unpolled', by);
    else await this.parking.unpark(orgId, { projectId }, 'project-unpolled', by);
    await this.parking.unpark(orgId, { projectId }, 'project-removed', by);
  }
}

/** Until then, its stored items may be out of date. */
export const awaitsPoll = (project: Project) => hasTracker(project) && !project.lastPolledAt;
