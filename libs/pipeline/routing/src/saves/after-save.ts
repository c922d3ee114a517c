import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Projects, type Project } from '#domain/projects';
import { Database } from '#platform/database';
import { PARALLAX } from '#platform/events';
import { Queues } from '#platform/queue';
import { Absences } from '../absence/absences.js';
import { RouteRenames } from '../absence/route-renames.js';
import { Backlog } from './backlog.js';
import { Retargeting } from './retargeting.js';
import { SavePasses, type NewSavePass, type SavePass } from './save-passes.js';

/** Begins the key of a `route` job that continues a project's passes. The project's uid follows. */
export const PASS_KEY = 'passes/';

/** A save does the first page of work itself in this many projects, so that a small store is up to date when it answers. */
const PROJECTS_BEGUN_AT_ONCE = 5;

/**
 * Brings requests and stored items in line with a save. The save stores a pass, and each page of work commits with the
 * pass's progress. So no transaction grows with the store, and a crash neither loses nor repeats a page.
 */
@Injectable()
export class AfterSave {
  /** By pass, how many kinds of change are done. Each costs a scan of the line to check again, and nothing else is lost with this. */
  private readonly changesDone = new LRUCache<string, number>({ max: 1000 });

  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly projects: Projects,
    private readonly passes: SavePasses,
    private readonly absences: Absences,
    private readonly renames: RouteRenames,
    private readonly retargeting: Retargeting,
    private readonly backlog: Backlog,
  ) {}

  /** The caller holds the projects' locks, and has noted that their routes changed. */
  async ofRoutes(saves: { project: Project; pass: NewSavePass }[]): Promise<void> {
    for (const [index, { project, pass }] of saves.entries()) {
      const added = await this.passes.add(project, pass);
      const isOver =
        index < PROJECTS_BEGUN_AT_ONCE && (await this.advance(await this.projects.lock(project.uid), added));
      if (!isOver) this.wake(project.uid);
    }
  }

  /** If the filters changed, they may let through items that they kept out before. */
  async ofProject(project: Project, filtersChanged: boolean, actor: string): Promise<void> {
    const pass = { routeIds: null, actor, cause: 'project-saved' };
    await this.moveRequestsOf(project, pass);
    if (!filtersChanged) return;
    // The items are left to a job, since the same transaction may go on to save the routes that must judge them.
    await this.projects.noteRoutesChanged(project);
    await this.passes.add(project, { ...pass, movesRequests: false, judgesItems: true });
    this.wake(project.uid);
  }

  /** The project's items are up to date again, so its requests may go on. */
  ofFirstPoll(project: Project): Promise<void> {
    return this.moveRequestsOf(project, { routeIds: null, actor: PARALLAX, cause: 'poll' });
  }

  /** Does one page of the project's oldest pass. Returns false if it has none. */
  continue(projectUid: string): Promise<boolean> {
    return this.db.transaction(async () => {
      const project = await this.projects.lock(projectUid);
      const pass = await this.passes.oldest(projectUid);
      if (pass) await this.advance(project, pass);
      return !!pass;
    });
  }

  /** Resolves once the organization's saves have nothing left to do. */
  async finishAll(orgId: string): Promise<void> {
    for (const uid of await this.passes.projectsWithPasses(orgId)) {
      for (let more = true; more;) more = await this.continue(uid);
    }
  }

  async sweep(): Promise<void> {
    for (const uid of await this.passes.projectsWithPasses()) this.wake(uid);
  }

  private moveRequestsOf({ uid }: Project, pass: Pick<NewSavePass, 'routeIds' | 'actor' | 'cause'>): Promise<void> {
    return this.db.transaction(async () => {
      const project = await this.projects.lock(uid);
      if (await this.absences.followProject(project, { actor: pass.actor, cause: pass.cause })) return;
      await this.passes.add(project, { ...pass, movesRequests: true, judgesItems: false });
      this.wake(uid);
    });
  }

  /** Does one page of work, and returns whether the pass is over. */
  private async advance(project: Project, pass: SavePass): Promise<boolean> {
    if (pass.movesRequests && !(await this.moveRequests(project, pass))) return false;
    const rest = await this.backlog.judgeNext(project, { ...pass, movesRequests: false });
    await (rest ? this.passes.update(rest) : this.passes.end(pass));
    return !rest;
  }

  private async moveRequests(project: Project, { id, routeIds, actor, cause }: SavePass): Promise<boolean> {
    const { orgId } = project;
    const by = { actor, cause };
    if (!routeIds) return this.absences.followProject(project, by);
    // Renames come first, or the requests that they have not reached would be parked for their former route.
    if (!(await this.renames.continue(orgId))) return false;
    const changes = [
      ...(await this.absences.changesFor(orgId, routeIds, by)),
      () => this.retargeting.continue(orgId, routeIds),
    ];
    for (const [index, change] of changes.entries()) {
      if (index < (this.changesDone.get(id) ?? 0) || (await change())) continue;
      this.db.afterCommit(() => this.changesDone.set(id, index));
      return false;
    }
    return true;
  }

  private wake(projectUid: string): void {
    this.queues.wake('route', PASS_KEY + projectUid);
  }
}
