import { Injectable } from '@nestjs/common';
import {
  isUnchanged,
  ItemReads,
  Items,
  ProjectTrackers,
  Sources,
  type Project,
  type WantedRead,
} from '#domain/projects';
import { GoneItems } from '#pipeline/agent-lock';
import { Router, Routes } from '#pipeline/routing';
import { Database } from '#platform/database';
import { Queues } from '#platform/queue';
import { newId } from '#rules';
import type { Tracker } from '#sources/port';
import { AgentAccounts } from './observation/agent-accounts.js';
import { isTrusted } from './observation/attribution.js';
import type { TrackerRead } from './observation/item-planner.js';
import { isQuiet, Observer, type Finding } from './observation/observer.js';

export interface ItemRead {
  wanted: WantedRead;
  read: TrackerRead;
  /** Undefined when the item is gone. */
  finding: Finding | undefined;
}

/** Reads one item from its tracker, and stores what it found. */
@Injectable()
export class ItemReader {
  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly trackers: ProjectTrackers,
    private readonly sources: Sources,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly accounts: AgentAccounts,
    private readonly observer: Observer,
    private readonly routes: Routes,
    private readonly router: Router,
    private readonly goneItems: GoneItems,
  ) {}

  /** What is certain to be needed is fetched together with the item. Undefined if the project has changed meanwhile. */
  async read(project: Project, wanted: WantedRead, watchedSince: Date): Promise<ItemRead | undefined> {
    if (!isUnchanged(await this.sources.identify(project), project)) return undefined;
    const { tracker } = await this.trackers.connect(project);
    const { key, stamp, suspectHistory, actor, uncheckedAuthor, failures } = wanted;
    const [fetched, earlyHistory] = await Promise.all([
      tracker.read(wanted),
      suspectHistory || uncheckedAuthor !== null ? tracker.history?.(key) : undefined,
      ...[actor, uncheckedAuthor].map((login) => this.lookUpRole(project, tracker, login)),
    ]);
    if (!isUnchanged(await this.sources.follow(project, fetched?.sourceName), project)) return undefined;

    const read: TrackerRead = {
      project,
      tracker,
      listening: await this.routes.listeningFor(project),
      cause: 'read',
      stamp,
      batch: newId('batch'),
      watchedSince,
      newSince: watchedSince,
      changedSince: watchedSince,
      suspectHistory,
      earlyHistory,
      waitsForHistory: failures < 2,
    };
    const [sighting] = await this.observer.compare(read, fetched ? [fetched] : []);
    return { wanted, read, finding: sighting && (await this.observer.plan(read, sighting)) };
  }

  /**
   * A lone read's events are routed in its transaction, which spares the agent a queue's delay. A burst's events are routed
   * together, by a job. Returns false if the project has changed meanwhile.
   */
  async store({ wanted, read, finding }: ItemRead, isLone: boolean): Promise<boolean> {
    const { project } = read;
    // An item that is as we know it raises no event, so its read does not wait for the project's lock. It proves that the item was quiet.
    if (finding && isQuiet(finding)) {
      await this.items.noteRead(project.uid, finding.fetched.key, read.stamp, finding.isBeingWritten);
      await this.reads.done(project.uid, wanted);
      return true;
    }
    return this.db.transaction(async () => {
      const stored = await this.observer.store(read, finding ? [finding] : []);
      if (!stored) return false;
      if (finding?.isBeingWritten) await this.items.noteRead(project.uid, finding.fetched.key, 0, true);
      await this.reads.done(project.uid, wanted);
      if (!finding) await this.goneItems.forget(project, wanted.key);
      if (!stored.eventIds.length) return true;
      if (isLone && !wanted.failures) await this.router.decideLocked(stored.locked);
      else this.queues.wake('route', project.uid);
      return true;
    });
  }

  /** This only fills the tracker's cache of roles. A failure is ignored, since whoever needs the role asks again. */
  private async lookUpRole(project: Project, { vetting }: Tracker, login: string | null | undefined): Promise<void> {
    if (vetting && login && !(await this.accounts.loginOf(project, login)))
      await isTrusted(vetting, login).catch(() => undefined);
  }
}
