import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Mutex, Semaphore } from 'async-mutex';
import type { Project } from '#domain/projects';
import { LARGEST_UNASKED_BACKLOG, Router, Routes } from '#pipeline/routing';
import { chunks, Database } from '#platform/database';
import type { FetchedItem } from '#sources/port';
import { isBacklogItem, type TrackerRead } from '../observation/item-planner.js';
import { isQuiet, Observer, type Finding, type Sighting } from '../observation/observer.js';
import { ITEMS_AT_ONCE, ReadOrder } from '../side-by-side.js';
import { URGENCIES, urgencyOf, type Urgency } from './urgency.js';

/** However many projects are polled at once, only this many of their transactions wait for the database. */
const TRANSACTIONS_AT_ONCE = 4;

/** What the caller does in the last transaction, once the items are stored and routed. */
type Finish = (taken: { locked: Project; eventIds: number[]; isWhole: boolean }) => Promise<void>;

interface Intake {
  read: TrackerRead;
  /** What has been planned, and is not stored yet. */
  ready: Finding[];
  eventIds: number[];
  /** The project has changed, so nothing more is stored. */
  isOutdated: boolean;
}

/** Takes in the items of a poll's pages: it reads their histories side by side, and stores and routes them as they are ready. */
@Injectable()
export class PollIntake {
  private readonly transactions = new Semaphore(TRANSACTIONS_AT_ONCE);

  constructor(
    private readonly db: Database,
    private readonly observer: Observer,
    private readonly routes: Routes,
    private readonly router: Router,
  ) {}

  /**
   * While `mayLeave` says so, changes that no route is known to want are left for the next poll, and the intake is not whole.
   * Returns the ids of the new events, or undefined if the project has changed.
   */
  async take(read: TrackerRead, fetchedItems: FetchedItem[], mayLeave: () => boolean, finish: Finish) {
    const intake: Intake = { read, ready: [], eventIds: [], isOutdated: false };
    const isWhole = await this.planAll(intake, await this.observer.compare(read, fetchedItems), mayLeave);
    await this.storeReady(intake, (locked, eventIds) => finish({ locked, eventIds, isWhole }));
    return intake.isOutdated ? undefined : intake.eventIds;
  }

  private async planAll(intake: Intake, sightings: Sighting[], mayLeave: () => boolean): Promise<boolean> {
    const { read } = intake;
    const ranked = await this.rank(read, sightings);
    // Nothing starts during a first poll, and a backlog is known to be large only if it is routed together.
    const isBacklog = ({ fetched, row }: Sighting) => isBacklogItem(read, fetched, row);
    const wantedBacklog = ranked.filter(({ sighting, urgency }) => urgency === 'wanted' && isBacklog(sighting));
    const goesLast = (sighting: Sighting) =>
      !read.project.watchedSince || (wantedBacklog.length > LARGEST_UNASKED_BACKLOG && isBacklog(sighting));

    const [order, storing, last] = [new ReadOrder(), new Mutex(), [] as Finding[]];
    let unplanned = ranked.length;
    let hasAdvanced = false;
    let isWhole = true;
    const keep = async (finding: Finding, urgency: Urgency) => {
      unplanned--;
      if (isQuiet(finding)) return;
      hasAdvanced ||= !!finding.plan && isDeferrable(urgency);
      (goesLast(finding) ? last : intake.ready).push(finding);
      if (!intake.ready.length) return;
      // The items that need no request are planned meanwhile. If none is left then, the last transaction takes these too.
      await setImmediate();
      if (unplanned) await storing.runExclusive(() => this.storeReady(intake));
    };
    const work = async () => {
      for (let next = ranked.shift(); next && !intake.isOutdated; next = ranked.shift()) {
        const { sighting, urgency } = next;
        // Each poll stores some of the changes before it leaves the rest, so that all are stored in the end.
        if (isDeferrable(urgency) && hasAdvanced && mayLeave()) isWhole = false;
        if (!isWhole) return;
        await order.inTurn(this.observer.plan(read, sighting), (finding) => keep(finding, urgency));
      }
    };
    // A failure ends the other workers too, after the items that they have begun.
    const workers = Array.from({ length: ITEMS_AT_ONCE }, () => work().finally(() => (ranked.length = 0)));
    await Promise.allSettled(workers);
    await Promise.all(workers);
    intake.ready.push(...last);
    return isWhole;
  }

  private async rank({ project, listening }: TrackerRead, sightings: Sighting[]) {
    if (!sightings.length) return [];
    const routes = await this.routes.setFor(project);
    return sightings
      .map((sighting) => ({ sighting, urgency: urgencyOf(sighting, routes, listening) }))
      .sort((a, b) => URGENCIES.indexOf(a.urgency) - URGENCIES.indexOf(b.urgency));
  }

  /** Each transaction takes a few hundred items at most, so that other work gets its turn in between. */
  private async storeReady(intake: Intake, finish?: (locked: Project, eventIds: number[]) => Promise<void>) {
    const parts = [...chunks(intake.ready.splice(0))];
    if (finish && !parts.length) parts.push([]);
    for (const findings of parts) {
      const store = async () => {
        const stored = await this.observer.store(intake.read, findings);
        if (stored?.eventIds.length) await this.router.decideLocked(stored.locked);
        if (stored && findings === parts.at(-1))
          await finish?.(stored.locked, [...intake.eventIds, ...stored.eventIds]);
        return stored?.eventIds;
      };
      const eventIds = await this.transactions.runExclusive(() => this.db.transaction(store));
      if (eventIds) intake.eventIds.push(...eventIds);
      else intake.isOutdated = true;
    }
  }
}

const isDeferrable = (urgency: Urgency) => urgency === 'possible' || urgency === 'unwanted';
