import { Injectable } from '@nestjs/common';
import { chunks, Database } from '#database';
import { EventLog } from '#events';
import { Effects } from '#outcomes';
import { addressOf, itemEvents, ItemReads, Items, Projects, type Project, type StoredItem } from '#projects';
import { editsBetween, newId } from '#rules';
import { Runs, type RecentRun } from '#runs';
import type { ItemAddress, Sighting, Tracker } from '#trackers';
import { attribute, needsAuthors } from './attribution.js';
import {
  isSameItem,
  overlookLabels,
  planChange,
  planFirstSighting,
  removedVerdict,
  type Plan,
} from './observation-plan.js';

/** What one visit to the tracker brought back. */
export interface Reading {
  cause: 'poll' | 'read';
  /** Taken before the visit. */
  stamp: number;
  sightings: Sighting[];
  /** A closed item that has not changed since is not stored. */
  watchedSince: Date;
  /** What was created before this is backlog. */
  newSince: Date;
}

interface Findings {
  /** Each with the `changedStamp` that it was worked out from; undefined for an item that we had no row for. */
  plans: (Plan & { basis: number | undefined })[];
  /** Changed here after the reading began, so that nobody can say which is newer. */
  doubtful: ItemAddress[];
  /** Had labels overlooked because we are writing them. */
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
    private readonly runs: Runs,
  ) {}

  /** `alongside` commits with the items. Returns the ids of the new events, or nothing if the project has changed. */
  async observe(project: Project, tracker: Tracker, reading: Reading, alongside: () => Promise<void>) {
    const findings: Findings = { plans: [], doubtful: [], overlooked: new Set() };
    const batch = newId('batch');
    for (const sightings of chunks(reading.sightings)) {
      await this.compare(project, tracker, { ...reading, sightings }, batch, findings);
    }
    return this.db.transaction(async () => {
      if ((await this.projects.lock(project.uid)).generation !== project.generation) return undefined;
      await alongside();
      const eventIds: number[] = [];
      for (const plans of chunks(findings.plans)) eventIds.push(...(await this.store(project, reading, plans)));
      await this.reads.ask(project.uid, findings.doubtful);
      if (reading.cause === 'read') await this.noteRead(project, reading, findings);
      return eventIds;
    });
  }

  private async compare(project: Project, tracker: Tracker, reading: Reading, batch: string, findings: Findings) {
    const rows = await this.items.byKeys(
      project.uid,
      reading.sightings.map(({ key }) => key),
    );
    const storedByKey = new Map(rows.map((row) => [row.key, row]));
    const ids = rows.map(({ id }) => id);
    const beingWritten = ids.length ? await this.effects.labelsBeingWritten(ids) : undefined;
    let recentRuns: RecentRun[] | undefined;

    for (const seen of reading.sightings) {
      const stored = storedByKey.get(seen.key);
      const labels = stored && beingWritten?.get(stored.id);
      const sighting = labels?.length ? overlookLabels(seen, stored!, labels) : seen;
      if (sighting !== seen) findings.overlooked.add(seen.key);
      const basis = stored?.changedStamp;

      if (
        stored?.watched &&
        (isSameItem(stored.snapshot, sighting.item) || sighting.updatedAt < stored.trackerUpdatedAt!)
      )
        continue;
      if (stored && stored.changedStamp > reading.stamp) {
        findings.doubtful.push({ key: seen.key, kind: seen.item.kind });
      } else if (stored?.watched) {
        recentRuns ??= await this.runs.recentOn(ids);
        const recent = recentRuns.filter(({ itemId }) => itemId === stored.id);
        findings.plans.push({ ...(await this.planChange(tracker, stored, sighting, recent)), basis });
      } else if (!sighting.item.isClosed || sighting.updatedAt >= reading.watchedSince) {
        const isBacklog = sighting.createdAt < reading.newSince;
        findings.plans.push({ ...planFirstSighting(sighting, stored, isBacklog ? batch : null), basis });
      }
    }
  }

  private async planChange(
    tracker: Tracker,
    stored: StoredItem,
    sighting: Sighting,
    recent: RecentRun[],
  ): Promise<Plan> {
    const edits = editsBetween(stored.snapshot, sighting.item);
    const authors = needsAuthors(recent) ? await tracker.authorsOf(stored.snapshot, sighting.item, edits) : [];
    const verdict = removedVerdict(stored, sighting.item);
    const rearmed = verdict && (await this.runs.get(stored.orgId, verdict.runId)).trigger;
    return planChange(stored, sighting, attribute(edits, authors, recent), rearmed);
  }

  private async store(project: Project, { cause, stamp }: Reading, plans: Findings['plans']): Promise<number[]> {
    const locked = await this.items.lockStamps(
      project.uid,
      plans.map(({ write }) => write.key),
    );
    const stamps = new Map(locked.map(({ key, changedStamp }) => [key, changedStamp]));
    const isSound = ({ write, basis }: (typeof plans)[number]) => stamps.get(write.key) === basis;
    const sound = plans.filter(isSound);
    await this.reads.ask(
      project.uid,
      plans.filter((plan) => !isSound(plan)).map(({ write }) => addressOf(write)),
    );

    const ids = await this.items.storeObserved(
      project,
      sound.map(({ write }) => write),
      { stamp, isPoll: cause === 'poll' },
    );
    const events = sound.flatMap(({ write, steps }) =>
      steps.flatMap(({ moment, change, provenance }) => {
        const subject = { ...moment, id: ids.get(write.key)!, orgId: project.orgId, projectUid: project.uid };
        return itemEvents(subject, change, { ...provenance, cause });
      }),
    );
    return this.log.append(events);
  }

  /** A read that found nothing new still proves that the item was quiet up to then. */
  private async noteRead({ uid }: Project, { sightings, stamp }: Reading, { plans, doubtful, overlooked }: Findings) {
    for (const { key } of sightings) {
      const wasQuiet = !plans.length && !doubtful.length;
      if (wasQuiet || overlooked.has(key))
        await this.items.noteRead(uid, key, wasQuiet ? stamp : 0, overlooked.has(key));
    }
  }
}
