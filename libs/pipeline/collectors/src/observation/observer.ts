import { Injectable } from '@nestjs/common';
import { isUnchanged, itemEvents, ItemReads, Items, Projects, type Project, type StoredItem } from '#domain/projects';
import { Requests } from '#pipeline/agent-lock';
import { Effects } from '#pipeline/outcomes';
import { chunks } from '#platform/database';
import { EventLog } from '#platform/events';
import { TrackerError, type FetchedItem } from '#sources/port';
import { ClosedItems } from '../closing/closed-items.js';
import { ignorePendingWrite, isSameItem } from './comparison.js';
import { ItemPlanner, type TrackerRead } from './item-planner.js';
import type { ItemPlan } from './observation-plan.js';

/** A fetched item beside its stored row. */
export interface Sighting {
  /** The fields that we are writing have their stored values. */
  fetched: FetchedItem;
  row: StoredItem | undefined;
  isBeingWritten: boolean;
  /** It is older than the row, or was closed before watching began. */
  isIgnored: boolean;
  /** Either version may be the newer one, or its history could not be read, so the item must be read again. */
  isInDoubt: boolean;
}

export interface Finding extends Sighting {
  /** Undefined when there is nothing to store. */
  plan?: ItemPlan | undefined;
}

/** The item is as we know it, so nothing is to be stored or read again. */
export const isQuiet = ({ plan, isInDoubt }: Finding) => !plan && !isInDoubt;

/**
 * The one way in for polls and webhooks. `compare` and `plan` run outside a transaction, since planning may ask the tracker
 * who did what. `store` then takes only the items that nothing else has changed meanwhile. The rest are read again.
 */
@Injectable()
export class Observer {
  constructor(
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly effects: Effects,
    private readonly requests: Requests,
    private readonly planner: ItemPlanner,
    private readonly closedItems: ClosedItems,
  ) {}

  async compare(read: TrackerRead, fetchedItems: FetchedItem[]): Promise<Sighting[]> {
    const rows = new Map<string, Awaited<ReturnType<Effects['withWritesUnderWay']>>[number]>();
    for (const keys of chunks(fetchedItems.map(({ key }) => key))) {
      for (const row of await this.effects.withWritesUnderWay(read.project.uid, keys)) rows.set(row.key, row);
    }
    return fetchedItems.map((seen) => {
      const row = rows.get(seen.key);
      const writes = row?.writes ?? [];
      const item = writes.reduce((shown, write) => ignorePendingWrite(shown, row!.snapshot, write), seen.item);
      const isStale = !!row?.watched && !!row.trackerUpdatedAt && seen.updatedAt < row.trackerUpdatedAt;
      const isOldAndClosed = !row?.watched && item.isClosed && seen.updatedAt < read.watchedSince;
      const isIgnored = isStale || isOldAndClosed;
      const isInDoubt =
        !isIgnored && !!row && row.changedStamp > read.stamp && !(row.watched && isSameItem(row.snapshot, item));
      return { fetched: { ...seen, item }, row, isBeingWritten: writes.length > 0, isIgnored, isInDoubt };
    });
  }

  async plan(read: TrackerRead, sighting: Sighting): Promise<Finding> {
    if (sighting.isIgnored || sighting.isInDoubt) return sighting;
    try {
      return { ...sighting, plan: await this.planner.planFor(read, sighting.fetched, sighting.row) };
    } catch (error) {
      // One item whose history cannot be read must not fail every poll of its project.
      if (!(error instanceof TrackerError) || read.cause === 'read') throw error;
      return { ...sighting, isInDoubt: true };
    }
  }

  /** Call it in a transaction, with a few hundred findings at most. It locks the project, and stores nothing if that has changed. */
  async store(read: TrackerRead, findings: Finding[]): Promise<{ locked: Project; eventIds: number[] } | undefined> {
    const locked = await this.projects.lock(read.project.uid);
    if (!isUnchanged(locked, read.project)) return undefined;
    const planned = findings.flatMap(({ plan, ...sighting }) => (plan ? { ...sighting, plan } : []));
    const eventIds = planned.length ? await this.storePlans(read, planned) : [];
    await this.readAgain(
      read,
      findings.filter(({ isInDoubt }) => isInDoubt),
    );
    return { locked, eventIds };
  }

  private async storePlans(read: TrackerRead, planned: (Sighting & { plan: ItemPlan })[]): Promise<number[]> {
    const { project, cause, stamp } = read;
    const ids = await this.items.storeObserved(
      project,
      planned.map(({ plan }) => plan.write),
      { stamp, isPoll: cause === 'poll' },
      Object.fromEntries(planned.map(({ fetched, row }) => [fetched.key, row?.changedStamp])),
    );
    const wasStored = ({ fetched }: Sighting) => ids.has(fetched.key);
    await this.readAgain(
      read,
      planned.filter((sighting) => !wasStored(sighting)),
    );

    const current = planned.filter(wasStored).map(({ plan, row }) => ({ ...plan, basis: row }));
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

  private readAgain({ project, cause, suspectHistory }: TrackerRead, sightings: Sighting[]): Promise<void> {
    return this.reads.ask(
      project.uid,
      sightings.map(({ fetched: { key, item } }) => ({
        key,
        kind: item.kind,
        suspectHistory: cause === 'poll' || !!suspectHistory,
      })),
    );
  }
}
