import type { IncomingHttpHeaders } from 'node:http';
import type { Edit, Item } from '#rules';

/** Enough to read one item. `key` is stable and unique within the project. */
export interface ItemAddress {
  key: string;
  kind: Item['kind'];
}

/** An item as one read found it. Times are the tracker's own. */
export interface Sighting {
  key: string;
  item: Item;
  createdAt: Date;
  updatedAt: Date;
}

export interface PollResult {
  /** Oldest change first. May repeat items that have not changed. */
  sightings: Sighting[];
  /** Opaque. Hand it to the next poll only once the sightings are stored. */
  cursor: object;
  /** The tracker's clock as the poll began. */
  clock: Date;
  /** True when every open item is among the sightings. */
  listsAllOpen: boolean;
}

export interface Quota {
  remaining: number;
  limit: number;
  resetsAt: string;
}

/** One project's view of its tracker. Failures are `TrackerError`s. */
export interface Tracker {
  /** As of the latest answer. Null when the tracker does not say. */
  readonly quota: Quota | null;

  /** `distrustCache` asks for the items themselves, even if the tracker would call its list unchanged. */
  poll(cursor: object | null, options: { distrustCache: boolean }): Promise<PollResult>;

  /** Null when the item is gone. An outage or a lost permission throws, so neither is mistaken for a deletion. */
  read(address: ItemAddress): Promise<Sighting | null>;

  /** Who made each edit, in the same order. Null where the tracker cannot say. */
  authorsOf(before: Item, after: Item, edits: readonly Edit[]): Promise<(string | null)[]>;

  /** Creates those that are missing. Adding one that is there is harmless. */
  addLabels(key: string, names: readonly string[], signal: AbortSignal): Promise<void>;

  /** Removing one that is absent is harmless. */
  removeLabel(key: string, name: string, signal: AbortSignal): Promise<void>;

  /** Safe to repeat with the same `id`, provided that `isRepeat` says so. */
  postComment(
    key: string,
    comment: { id: string; markdown: string; isRepeat: boolean },
    signal: AbortSignal,
  ): Promise<void>;
}

/** Keeps one credential within the tracker's limits, across projects and replicas. */
export interface Gate {
  /** Throws while the credential is parked. A write also waits for its turn when writes are paced. */
  pass(request: { isWrite: boolean; alwaysPaced: boolean }): Promise<void>;

  /** Parks the credential and returns the time it wakes. With no `waitMs`, each strike in a row doubles a minute. */
  park(limit: { waitMs: number | undefined; paceAfterwards: boolean }): Promise<Date>;
}

export interface Delivery {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** What is particular to one provider. `Spec` is a project as its owner wrote it. */
export interface TrackerAdapter<Spec> {
  /** Names what is watched. When it changes, the stored items belong to something else. */
  sourceOf(spec: Spec): string;

  /** The `owner/repo` that its items' work is done in. */
  repositoryOf(spec: Spec): string | undefined;

  /** Names the credential, for sharing its rate limit. May hold the secret itself. */
  credentialOf(spec: Spec): string;

  /** Why the project's filters leave this item out, if they do. */
  filteredOut(spec: Spec, item: Item): string | undefined;

  /** The key of the item that `ref` names, if it could be one of this project's. */
  keyOf(spec: Spec, ref: string): string | undefined;

  /** Checks the signature and names the items to read again. The payload itself is never believed. */
  readDelivery(spec: Spec, secret: string, delivery: Delivery): Promise<ItemAddress[]>;

  connect(spec: Spec, gate: Gate): Tracker;
}
