import { Injectable } from '@nestjs/common';
import { itemEvents, Items, type Project, type Provenance } from '#domain/projects';
import { EventLog } from '#platform/events';
import { Queues } from '#platform/queue';
import { Matcher, newId, triggersOf, type Route } from '#rules';
import { Routes } from './routes/routes.js';

/** Judges stored items when the rules change rather than the items. */
@Injectable()
export class Backlog {
  constructor(
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly items: Items,
    private readonly routes: Routes,
  ) {}

  /** The project's filters may let through items that they kept out before. */
  async judgeProject(project: Project, actor: string): Promise<void> {
    const routes = (await this.routes.setFor(project)).matchers.map(({ route }) => route);
    await this.judge([project], routes, { actor, cause: 'project-saved' });
  }

  /** Raises an event for each stored item that one of `routes` matches as it stands. The caller holds the projects' locks. */
  async judge(projects: Project[], routes: Route[], provenance: Provenance): Promise<void> {
    const batch = newId('batch');
    const candidates = routes.map((route) => new Matcher(route)).filter((matcher) => !matcher.needsTransition);
    for (const project of projects) {
      const matchers = candidates.filter(({ route }) => route.enabled && route.trigger.projectId === project.id);
      if (!matchers.length) continue;
      for await (const page of this.items.lockWatched(project.uid)) {
        const events = page.flatMap((stored) =>
          triggersOf(stored.snapshot).flatMap((type) => {
            const matchInput = { type, item: stored.snapshot, changes: null };
            const only = matchers.filter((matcher) => matcher.matches(matchInput)).map(({ route }) => route.id);
            return only.length ? itemEvents(stored, { type, changes: null, only }, { ...provenance, batch }) : [];
          }),
        );
        await this.log.append(events);
      }
      this.queues.wake('route', project.uid);
    }
  }
}
