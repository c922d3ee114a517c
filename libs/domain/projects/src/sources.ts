import { isDeepStrictEqual } from 'node:util';
import { Injectable, Logger } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database } from '#platform/database';
import { Hook } from '#platform/events';
import { ignoreStatus, hasName, isSameName, type FoundSource, type Tracker } from '#sources/port';
import { addressOf } from './items/item-events.js';
import { Items } from './items/items.js';
import { followedSourceOf, isUnchanged, needsIdentifying, writtenNameOf } from './project-spec.js';
import { ProjectTrackers } from './project-trackers.js';
import type { Project, ProjectSource } from './project.entity.js';
import { Projects } from './projects.js';

const MOST_FORMER_NAMES = 10;

/** How often a busy project asks whether another source has taken one of its former names. */
const RECHECK_MS = 10 * 60_000;

/** How many stored items are compared with the tracker's, to recognise a source whose id was never stored. */
const SAMPLE_SIZE = 5;

/**
 * Ties each project to its repository or team by the tracker's id, so that a rename changes only names.
 * Each method may ask the tracker, so it runs outside any transaction, and returns the project's row as it is afterwards.
 */
@Injectable()
export class Sources {
  /** The project's items have new refs. It is locked. */
  readonly renamed = new Hook<Project>();
  private readonly logger = new Logger(Sources.name);
  private readonly recentlyChecked = new LRUCache<string, true>({ max: 10_000, ttl: RECHECK_MS });

  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
    private readonly items: Items,
  ) {}

  /** Looks up the name in the project's filters, when it is new or has changed. */
  async identify(project: Project): Promise<Project> {
    return needsIdentifying(project) ? this.lookUp(project) : project;
  }

  /** Call it when the tracker no longer shows the source. It may have been deleted, and another made under its name. */
  async identifyAgain(project: Project): Promise<Project> {
    const { source } = project;
    // A renamed source is never looked up by its old name, since another source may have taken that name.
    return source?.id && isSameName(source.name, writtenNameOf(project)) ? this.lookUp(project) : project;
  }

  /** Stores a rename, if the tracker's answer has called the source by another name than the known one. */
  async follow(project: Project, seenName: string | undefined): Promise<Project> {
    const source = followedSourceOf(project);
    return source && seenName && !isSameName(source.name, seenName) ? this.refresh(project) : project;
  }

  async checkFormerNames(project: Project): Promise<Project> {
    const isDue = !!project.source?.formerNames.length && !this.recentlyChecked.has(project.uid);
    return isDue ? this.refresh(project) : project;
  }

  private async refresh(project: Project): Promise<Project> {
    const id = followedSourceOf(project)?.id;
    if (!id || !project.source) return project;
    const { tracker } = await this.trackers.connect(project);
    const source = await this.withNames(tracker, project.source, await tracker.findSource!({ id }));
    this.recentlyChecked.set(project.uid, true);
    return this.store(project, source, true);
  }

  private async lookUp(project: Project): Promise<Project> {
    const { source: before, provider, apiUrl } = project;
    const writtenAs = writtenNameOf(project)!;
    const { tracker } = await this.trackers.connect({ ...project, source: null });
    const found = await tracker.findSource!({ name: writtenAs });
    const isSame = !!before && (await this.isSame(project, before, found, tracker));
    const known = isSame ? before : await this.knownOrNewSource(project, writtenAs, found);
    const source = await this.withNames(tracker, { ...known, writtenAs, provider, apiUrl }, found);
    if (isSame) return this.store(project, source, true);
    return this.db.transaction(async () => {
      // Two projects may be looking up one name at once, and must not both take it as their prefix.
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('sources'), hashtext(${project.orgId}))`;
      const { keyPrefix } = await this.knownOrNewSource(project, writtenAs, found);
      return this.store(project, { ...source, keyPrefix }, false);
    });
  }

  private async isSame(project: Project, before: ProjectSource, found: FoundSource, tracker: Tracker) {
    if (before.provider !== project.provider) return false;
    // Ids cannot be compared between two addresses, which may be one server or a move to another.
    if (before.apiUrl !== project.apiUrl) return hasName(before, found.name);
    if (before.id) return before.id === found.id;

    // Only the name was stored. The source is the same if that name leads to one that already existed when the project was watched.
    const named = isSameName(before.name, writtenNameOf(project))
      ? found
      : await tracker.findSource!({ name: before.name }).catch(ignoreStatus(404));
    const watchedAt = project.watchedSince ?? project.removedAt ?? new Date();
    if (named?.id === found.id && !(found.createdAt > watchedAt)) return true;
    for (const stored of await this.items.lastObserved(project.uid, SAMPLE_SIZE)) {
      const { title, author } = (await tracker.read(addressOf(stored)))?.item ?? {};
      if (title === stored.snapshot.title && author === stored.snapshot.author) return true;
    }
    return false;
  }

  /** Projects that watch one source give its items the same keys, so an item has one run at a time across them. */
  private async knownOrNewSource(project: Project, writtenAs: string, { id, name }: FoundSource) {
    const sourcesOf = ({ source, formerSources }: Project) => [...(source ? [source] : []), ...formerSources];
    const isHere = ({ provider, apiUrl }: ProjectSource) => provider === project.provider && apiUrl === project.apiUrl;
    // A source here whose id was never stored may be this very one, so it does not keep the name from it.
    const others = (await this.projects.list(project.orgId))
      .flatMap(sourcesOf)
      .filter((source) => source.id ?? !isHere(source));
    const sources = [...sourcesOf(project), ...others];
    const known = sources.find((source) => source.id === id && isHere(source));
    if (known) return known;
    const taken = new Set(sources.map(({ keyPrefix }) => keyPrefix));
    let keyPrefix = writtenAs.toLowerCase();
    // Repositories on different hosts can have the same id as well as the same name.
    while (taken.has(keyPrefix)) keyPrefix += `@${id}`;
    return { id, name, formerNames: [], keyPrefix };
  }

  /** A former name is kept until another source takes it. */
  private async withNames(tracker: Tracker, source: ProjectSource, found: FoundSource): Promise<ProjectSource> {
    const { id, name, isNameOnly, cloneUrls = [] } = found;
    const formerNames: string[] = [];
    for (const former of [...source.formerNames, source.name, source.writtenAs]) {
      if ([name, ...formerNames].some((listed) => isSameName(listed, former))) continue;
      const holder = await tracker.findSource!({ name: former }).catch(ignoreStatus(403, 404));
      if (!holder || holder.id === id) formerNames.push(former);
    }
    return {
      ...source,
      id,
      name,
      formerNames: formerNames.slice(-MOST_FORMER_NAMES),
      isNameOnly: !!isNameOnly,
      cloneUrls,
    };
  }

  private store(project: Project, source: ProjectSource, isSame: boolean): Promise<Project> {
    return this.db.transaction(async () => {
      const locked = await this.projects.lock(project.uid);
      const before = locked.source;
      if (!isUnchanged(locked, project) || isDeepStrictEqual(before, source)) return locked;
      const saved = await this.projects.setSource(locked, source, isSame);
      if (!before || !isSame) return saved;
      const isRenamed = !isSameName(before.name, source.name);
      if (isRenamed || !isDeepStrictEqual(before.formerNames, source.formerNames)) {
        await this.items.followRename(project.uid, source);
        await this.renamed.emit(saved);
      }
      if (isRenamed) this.db.afterCommit(() => this.logger.log(`${project.id}: ${before.name} is now ${source.name}`));
      return saved;
    });
  }
}
