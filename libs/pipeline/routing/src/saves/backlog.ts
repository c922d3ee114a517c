import { Injectable } from '@nestjs/common';
import { itemEvents, Items, type Project, type StoredItem } from '#domain/projects';
import { RouteSet, triggersOf } from '#rules';
import { ItemMemories, memoryOf } from '../item-memories.js';
import { judgeEvent } from '../judgement.js';
import { LARGEST_UNASKED_BACKLOG, Router, type RaisedEvent } from '../router.js';
import { Routes } from '../routes/routes.js';
import { isFor, type SavePass } from './save-passes.js';

const ITEMS_AT_A_TIME = 200;

/** Judges stored items when the rules change rather than the items. */
@Injectable()
export class Backlog {
  constructor(
    private readonly items: Items,
    private readonly routes: Routes,
    private readonly memories: ItemMemories,
    private readonly router: Router,
  ) {}

  /** Judges the pass's next items, and returns the pass as it then stands, unless none is left. The caller holds the project's lock. */
  async judgeNext(project: Project, pass: SavePass): Promise<SavePass | undefined> {
    if (!pass.lastItemId) return undefined;
    const routes = await this.routes.setFor(project);
    const saved = new RouteSet(
      routes.matchers.filter(({ route, needsTransition }) => !needsTransition && isFor(pass, route.id)),
    );
    if (!saved.matchers.length) return undefined;

    const earlier = await this.items.lockWatchedAmong(pass.undecidedItemIds);
    const page = await this.items.lockWatched(project.uid, pass.afterItemId, pass.lastItemId, ITEMS_AT_A_TIME);
    const afterItemId = page[ITEMS_AT_A_TIME - 1]?.id;
    const events = [...earlier, ...page].flatMap((stored) => eventsFor(stored, saved, pass));
    // The changes that left the items as they are now must be routed first.
    await this.router.decideLocked(project);

    const starting = pass.isLarge ? [] : await this.starting(project, routes, events);
    const isLarge = pass.isLarge || starting.length > LARGEST_UNASKED_BACKLOG;
    const undecidedItemIds = isLarge || !afterItemId ? [] : starting.map(({ itemId }) => itemId);
    const decidable = events.filter(({ itemId }) => !undecidedItemIds.includes(itemId));
    await this.router.decideBacklog(project, decidable, isLarge);
    return afterItemId ? { ...pass, afterItemId, undecidedItemIds, isLarge } : undefined;
  }

  /** The events that would start a run without a person. */
  private async starting(project: Project, routes: RouteSet, events: RaisedEvent[]): Promise<RaisedEvent[]> {
    if (!events.length) return [];
    const states = await this.memories.ofLocked(events.map(({ itemId }) => itemId));
    return events.filter(
      ({ data, itemId }) =>
        judgeEvent(project, routes, data, memoryOf(states.get(itemId)!)).decision.outcome === 'dispatched',
    );
  }
}

/** An event for each trigger of the item, as it stands, that one of the saved routes matches. */
function eventsFor(stored: StoredItem, saved: RouteSet, { id: batch, actor, routeIds }: SavePass): RaisedEvent[] {
  const provenance = { actor, cause: routeIds ? 'route-saved' : 'project-saved', batch, depth: 0 };
  return triggersOf(stored.snapshot).flatMap((type) => {
    const matchInput = { type, item: stored.snapshot, changes: null };
    const matching = saved.couldMatch(matchInput).filter((matcher) => matcher.matches(matchInput));
    const only = matching.map(({ route }) => route.id);
    return only.length ? (itemEvents(stored, { type, changes: null, only }, provenance) as RaisedEvent[]) : [];
  });
}
