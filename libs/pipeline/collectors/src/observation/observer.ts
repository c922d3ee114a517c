import { Injectable } from '@nestjs/common';
import {
  addressOf,
  isUnchanged,
  itemEvents,
  ItemReads,
  Items,
  Projects,
  type Project,
  type StoredItem,
} from '#domain/projects';
import { Requests } from '#pipeline/agent-lock';
import { Effects } from '#pipeline/outcomes';
import { chunks, Database } from '#platform/database';
import { EventLog } from '#platform/events';
import { newId } from '#rules';
import { TrackerError, type FetchedItem, type ItemAddress } from '#sources/port';
import { ClosedItems } from '../closing/closed-items.js';
import { ignorePendingWrite, isSameItem } from './comparison.js';
import { ItemPlanner, type TrackerRead } from './item-planner.js';
import type { ItemPlan } from './observation-plan.js';

interface Comparison {
  /** Each plan comes with the row that it was worked out from. */
  plans: (ItemPlan & { basis: StoredItem | undefined })[];
  /** The items that changed in the database after the read began, so that either version may be the newer one. */
  toReadAgain: ItemAddress[];
  /** The keys of the items of which a field was ignored, because we are writing it. */
  beingWritten: Set<string>;
}

const isQuiet = ({ plans, toReadAgain }: Comparison) => !plans.length && !toReadAgain.length;

/**
 * The one way in for polls and webhooks. It compares outside a transaction, since that may ask the tracker who did
 * what, and then stores only the items that nothing else has changed meanwhile. The rest are read again.
 */
@Injectable()
export class Observer {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly effects: Effects,
    private readonly requests: Requests,
    private readonly planner: ItemPlanner,
    private readonly closedItems: ClosedItems,
  ) {}

  /**
   * `alongside` and `onEvents` commit with the items, one before and one after them. Returns the ids of the new events,
   * or nothing if the project has changed.
   */
  async observe(
    read: TrackerRead,
    alongside: () => Promise<void>,
    onEvents?: (locked: Project) => Promise<unknown>,
  ): Promise<number[] | undefined> {
    const { project } = read;
    const comparison: Comparison = { plans: [], toReadAgain: [], beingWritten: new Set() };
    const batch = newId('batch');
    for (const fetchedItems of chunks(read.fetchedItems)) await this.compare(read, fetchedItems, batch, comparison);

    // An item that is as we know it raises no event, so its read does not wait for the project's lock.
    if (read.cause === 'read' && read.fetchedItems.length && isQuiet(comparison)) {
      await this.noteRead(read, comparison);
      await alongside();
      return [];
    }
    return this.db.transaction(async () => {
      const locked = await this.projects.lock(project.uid);
      if (!isUnchanged(locked, project)) return undefined;
      await alongside();
      const eventIds: number[] = [];
      for (const plans of chunks(comparison.plans)) eventIds.push(...(await this.store(read, plans)));
      await this.readAgain(read, comparison.toReadAgain);
      if (read.cause === 'read') await this.noteRead(read, comparison);
      if (eventIds.length) await onEvents?.(locked);
      return eventIds;
    });
  }

  private async compare(
    read: TrackerRead,
    fetchedItems: FetchedItem[],
    batch: string,
    comparison: Comparison,
  ): Promise<void> {
    const keys = fetchedItems.map(({ key }) => key);
    const rows = await this.effects.withWritesUnderWay(read.project.uid, keys);
    const rowsByKey = new Map(rows.map((row) => [row.key, row]));

    for (const seen of fetchedItems) {
      const row = rowsByKey.get(seen.key);
      const writes = row?.writes ?? [];
      const item = writes.reduce((shown, write) => ignorePendingWrite(shown, row!.snapshot, write), seen.item);
      if (writes.length) comparison.beingWritten.add(seen.key);

      const isStale = row?.watched && row.trackerUpdatedAt && seen.updatedAt < row.trackerUpdatedAt;
      const isOldAndClosed = !row?.watched && item.isClosed && seen.updatedAt < read.watchedSince;
      if (isStale || isOldAndClosed) continue;
      if (row && row.changedStamp > read.stamp && !(row.watched && isSameItem(row.snapshot, item))) {
        comparison.toReadAgain.push({ key: seen.key, kind: item.kind });
        continue;
      }
      try {
        const plan = await this.planner.planFor(read, { ...seen, item }, row, batch);
        if (plan) comparison.plans.push({ ...plan, basis: row });
      } catch (error) {
        // One item whose history cannot be read must not fail every poll of its project.
        if (!(error instanceof TrackerError) || read.cause === 'read') throw error;
        comparison.toReadAgain.push({ key: seen.key, kind: item.kind });
      }
    }
  }

  private async store(read: TrackerRead, plans: Comparison['plans']): Promise<number[]> {
    const { project, cause, stamp } = read;
    const ids = await this.items.storeObserved(
      project,
      plans.map(({ write }) => write),
      { stamp, isPoll: cause === 'poll' },
      Object.fromEntries(plans.map(({ write, basis }) => [write.key, basis?.changedStamp])),
    );
    const current = plans.filter(({ write }) => ids.has(write.key));
    await this.readAgain(
      read,
      plans.filter(({ write }) => !ids.has(write.key)).map(({ write }) => addressOf(write)),
    );
    for (const { write, basis, closing } of current) {
      if (closing) await this.closedItems.stopWork({ ...write, id: ids.get(write.key)! }, closing);
      if (basis && !basis.authorship && write.authorship) await this.requests.resume(project.orgId, write.key);
    }
    const raised = current.flatMap(({ write, events }) =>
      events.flatMap(({ moment, change, provenance }) => {
        const subject = { ...write, ...moment, id: ids.get(write.key)!, orgId: project.orgId, projectUid: project.uid };
        return itemEvents(subject, change, { ...provenance, cause });
      }),
    );
    return this.log.append(raised);
  }

  private readAgain({ project, cause, suspectHistory }: TrackerRead, addresses: ItemAddress[]): Promise<void> {
    return this.reads.ask(
      project.uid,
      addresses.map((address) => ({ ...address, suspectHistory: cause === 'poll' || !!suspectHistory })),
    );
  }

  /** A read that found nothing new still proves that the item was quiet up to then. */
  private async noteRead({ project, fetchedItems, stamp }: TrackerRead, comparison: Comparison): Promise<void> {
    const { beingWritten } = comparison;
    const wasQuiet = isQuiet(comparison);
    for (const { key } of fetchedItems) {
      if (wasQuiet || beingWritten.has(key))
        await this.items.noteRead(project.uid, key, wasQuiet ? stamp : 0, beingWritten.has(key));
    }
  }
}
