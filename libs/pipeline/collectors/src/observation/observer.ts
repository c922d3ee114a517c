import { Injectable } from '@nestjs/common';
import { addressOf, isUnchanged, itemEvents, ItemReads, Items, Projects, type StoredItem } from '#domain/projects';
import { Requests } from '#pipeline/agent-lock';
import { Effects } from '#pipeline/outcomes';
import { chunks, Database } from '#platform/database';
import { EventLog } from '#platform/events';
import { newId } from '#rules';
import { TrackerError, type ItemAddress, type FetchedItem } from '#sources/port';
import { ClosedItems } from '../closing/closed-items.js';
import { isSameItem, overlook } from './comparison.js';
import { Examiner, type Reading } from './examiner.js';
import type { Plan } from './observation-plan.js';

interface Findings {
  /** Each with the row that it was worked out from. */
  plans: (Plan & { basis: StoredItem | undefined })[];
  /** Changed here after the reading began, so that nobody can say which is newer. */
  doubtful: ItemAddress[];
  /** Had something overlooked because we are writing it. */
  overlooked: Set<string>;
}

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
    private readonly examiner: Examiner,
    private readonly closedItems: ClosedItems,
  ) {}

  /**
   * `alongside` and `onEvents` commit with the items, one before and one after them. Returns the ids of the new events,
   * or nothing if the project has changed.
   */
  async observe(
    reading: Reading,
    alongside: () => Promise<void>,
    onEvents?: () => Promise<unknown>,
  ): Promise<number[] | undefined> {
    const { project } = reading;
    const findings: Findings = { plans: [], doubtful: [], overlooked: new Set() };
    const batch = newId('batch');
    for (const fetchedItems of chunks(reading.fetchedItems)) await this.compare(reading, fetchedItems, batch, findings);

    return this.db.transaction(async () => {
      if (!isUnchanged(await this.projects.lock(project.uid), project)) return undefined;
      await alongside();
      const eventIds: number[] = [];
      for (const plans of chunks(findings.plans)) eventIds.push(...(await this.store(reading, plans)));
      await this.readAgain(reading, findings.doubtful);
      if (reading.cause === 'read') await this.noteRead(reading, findings);
      if (eventIds.length) await onEvents?.();
      return eventIds;
    });
  }

  private async compare(
    reading: Reading,
    fetchedItems: FetchedItem[],
    batch: string,
    findings: Findings,
  ): Promise<void> {
    const rows = await this.items.byKeys(
      reading.project.uid,
      fetchedItems.map(({ key }) => key),
    );
    const rowsByKey = new Map(rows.map((row) => [row.key, row]));
    const underWay = rows.length ? await this.effects.underWay(rows.map(({ id }) => id)) : [];

    for (const seen of fetchedItems) {
      const row = rowsByKey.get(seen.key);
      const writes = underWay.filter(({ itemId }) => itemId === row?.id);
      const item = writes.reduce((shown, { write }) => overlook(shown, row!.snapshot, write), seen.item);
      if (writes.length) findings.overlooked.add(seen.key);

      const isStale = row?.watched && row.trackerUpdatedAt && seen.updatedAt < row.trackerUpdatedAt;
      const isOldAndClosed = !row?.watched && item.isClosed && seen.updatedAt < reading.watchedSince;
      if (isStale || isOldAndClosed) continue;
      if (row && row.changedStamp > reading.stamp && !(row.watched && isSameItem(row.snapshot, item))) {
        findings.doubtful.push({ key: seen.key, kind: item.kind });
        continue;
      }
      try {
        const plan = await this.examiner.examine(reading, { ...seen, item }, row, batch);
        if (plan) findings.plans.push({ ...plan, basis: row });
      } catch (error) {
        // One item that cannot be looked into must not fail a whole poll, again and again.
        if (!(error instanceof TrackerError) || reading.cause === 'read') throw error;
        findings.doubtful.push({ key: seen.key, kind: item.kind });
      }
    }
  }

  private async store(reading: Reading, plans: Findings['plans']): Promise<number[]> {
    const { project, cause, stamp } = reading;
    const locked = await this.items.lockStamps(
      project.uid,
      plans.map(({ write }) => write.key),
    );
    const stamps = new Map(locked.map(({ key, changedStamp }) => [key, changedStamp]));
    const isSound = ({ write, basis }: (typeof plans)[number]) => stamps.get(write.key) === basis?.changedStamp;
    const sound = plans.filter(isSound);
    await this.readAgain(
      reading,
      plans.filter((plan) => !isSound(plan)).map(({ write }) => addressOf(write)),
    );

    const ids = await this.items.storeObserved(
      project,
      sound.map(({ write }) => write),
      { stamp, isPoll: cause === 'poll' },
    );
    for (const { write, basis, closing } of sound) {
      if (closing) await this.closedItems.stopWork({ ...write, id: ids.get(write.key)! }, closing);
      if (basis && !basis.authorship && write.authorship) await this.requests.resume(project.orgId, write.key);
    }
    const events = sound.flatMap(({ write, steps }) =>
      steps.flatMap(({ moment, change, provenance }) => {
        const subject = { ...write, ...moment, id: ids.get(write.key)!, orgId: project.orgId, projectUid: project.uid };
        return itemEvents(subject, change, { ...provenance, cause });
      }),
    );
    return this.log.append(events);
  }

  private readAgain({ project, cause, suspectHistory }: Reading, addresses: ItemAddress[]): Promise<void> {
    return this.reads.ask(
      project.uid,
      addresses.map((address) => ({ ...address, suspectHistory: cause === 'poll' || !!suspectHistory })),
    );
  }

  /** A read that found nothing new still proves that the item was quiet up to then. */
  private async noteRead(
    { project, fetchedItems, stamp }: Reading,
    { plans, doubtful, overlooked }: Findings,
  ): Promise<void> {
    const wasQuiet = !plans.length && !doubtful.length;
    for (const { key } of fetchedItems) {
      if (wasQuiet || overlooked.has(key))
        await this.items.noteRead(project.uid, key, wasQuiet ? stamp : 0, overlooked.has(key));
    }
  }
}
