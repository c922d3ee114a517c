import type { BeadsOperation, BeadsResult, Edit, Item, Occurrence } from '#rules';
import type { CodeHost } from './code-host.js';
import type { Discussions } from './discussion.js';
import type { Forge } from './forge.js';
import type { FoundSource } from './source.js';
import type { TrackerError } from './tracker-error.js';

/** Identifies one item. `key` is stable and unique within the project. */
export interface ItemAddress {
  key: string;
  kind: Item['kind'];
  /** The history is worth reading even if the item looks unchanged: something may have been undone and done again. */
  suspectHistory?: boolean;
  /** Who is said to have made the change. It only has their role looked up early, and decides nothing. */
  actor?: string | undefined;
}

/** An item that a webhook names. */
export interface WebhookNotice extends ItemAddress {
  /** Set when the delivery reports only this occurrence or marker. */
  about?: { occurrence: Occurrence['type'] } | { marker: string; added: boolean } | undefined;
  /** The labels, assignees and reviewers that the delivery says were added. They only decide which item is read first. */
  namesAdded?: string[];
}

/** An item as one read found it. Times are the tracker's own. */
export interface FetchedItem {
  key: string;
  item: Item;
  createdAt: Date;
  updatedAt: Date;
  /** The item changed since the last poll began, and its update time is too coarse to show a second change. */
  mayHideChange?: boolean;
  /** What the answer called the item's repository or team. A name that is not the known one shows a rename. */
  sourceName?: string | undefined;
}

/** Sorts the oldest change first. An update time may be in whole seconds, so the item's number breaks ties. */
export function byUpdateTime(a: FetchedItem, b: FetchedItem): number {
  return a.updatedAt.getTime() - b.updatedAt.getTime() || (a.item.number ?? 0) - (b.item.number ?? 0);
}

/** A permission without which a project is still polled, but does less. */
export interface MissingPermission {
  /** As the tracker's settings name it, such as `Actions: read`. */
  permission: string;
  /** A sentence on what does not work. */
  consequence: string;
  /** One of the project's routes misses triggers without it. */
  blocksRoutes: boolean;
}

/** A poll is read one page at a time, so that a failure loses only that page. */
export interface PollPage {
  /** May repeat items that have not changed. */
  fetchedItems: FetchedItem[];
  /** The tracker's clock as the poll began. */
  clock: Date;
  /** Items with news that their update time does not show, such as a check or, on some trackers, a comment. */
  alsoRead: ItemAddress[];
  /** What the answer called the repository or team. */
  sourceName?: string | undefined;
}

/** A page after which the poll goes on. */
export interface PartialPoll extends PollPage {
  /** Opaque JSON. Hand it back with the same cursor for the next page, now or after a restart. */
  position: object;
  /** The next page lists changes. Otherwise it lists open items, most of which have not changed. */
  changesFollow: boolean;
}

/** The last page of a poll. */
export interface PollResult extends PollPage {
  /** Opaque JSON. Hand it to the next poll only once the items of every page are stored. */
  cursor: object;
  /** True when the poll's pages together held every open item. */
  listsAllOpen: boolean;
  missingPermissions?: MissingPermission[];
  /** Why later polls will fail. The first poll still succeeds, so that later changes are not taken for backlog. */
  refusal?: TrackerError | undefined;
}

/** The kinds of occurrence that some route waits for. Nothing is fetched for the others. */
export type Interests = ReadonlySet<Occurrence['type']>;

export interface PollOptions {
  /** Where an unfinished poll goes on. Absent for its first page. */
  position?: object | undefined;
  /** Ask for the items themselves, even if the tracker would call its list unchanged. */
  distrustCache: boolean;
  /** The tracker refused the credential at the last poll. */
  wasRefused?: boolean;
  interests: Interests;
  /** The open pull requests, when there is an interest in their checks. */
  openPulls: { key: string; headSha: string }[];
}

/** One entry of an item's history. `actor` is null when the tracker does not say. */
export interface HistoryEntry {
  /** Unique within the item, and the same at every read. */
  id: string;
  edit: Edit;
  actor: string | null;
  /** What people call the actor, where `actor` is an id. */
  actorName?: string | undefined;
  at: Date;
  /** For a change of title: what it was before. */
  previous?: string;
}

export interface BodyVersion {
  /** Null when the tracker shows that the body was, or may have been, another one, but not what it said. */
  body: string | null;
  editor: string | null;
  at: Date;
}

export interface OccurrenceQuery {
  /** Inclusive. Older ones may be returned too. */
  since: Date;
  interests: Interests;
  /** The ids that `postComment` was given for this item, by which our own comments are known. */
  effectIds: readonly string[];
}

export type FetchedOccurrence = Occurrence & { at: Date; /** Set when it is a comment of ours. */ effectId?: string };

/** Checks people's roles, on a tracker where strangers can act. */
export interface Vetting {
  /** Whether the account has the role that the source's description names, or more. Cached. Throws when the credential may not read roles. */
  isTrusted(login: string): Promise<boolean>;

  /** Oldest first, and empty if it was never edited. Null when the tracker cannot say. */
  bodyVersions(item: Item): Promise<BodyVersion[] | null>;

  /** Everyone who pushed between the two versions. Unless `proven`, the logins are only what the commit claims. */
  pushers(before: Item, after: Item): Promise<{ logins: string[]; proven: boolean }>;
}

export interface Quota {
  remaining: number;
  limit: number;
  resetsAt: string;
}

/** Whose a credential is, and what it may do. */
export interface TokenOwner {
  /** A login or a display name. Null for an App's token, which belongs to nobody. */
  login: string | null;
  /** Empty when the tracker does not say, as for a fine-grained token. */
  scopes: string[];
}

export interface Repository {
  slug: string;
  private: boolean;
}

/** A step in holding an item, on a tracker whose items are claimed. `block` files a linked item for it to wait on. */
export type Custody =
  | { type: 'claim'; holder: string }
  | { type: 'block'; title: string; markdown: string }
  | { type: 'close' | 'release'; holder: string; markdown: string };

/** Sends an operation to a runner's beads store. An absent runner is a `transient` `TrackerError`. */
export type StoreLink = (store: string, operation: BeadsOperation, signal?: AbortSignal) => Promise<BeadsResult>;

export interface NewComment {
  id: string;
  markdown: string;
  /** An earlier attempt with this `id` may have landed. */
  isRepeat: boolean;
}

/** What every tracker can do: list and read its items. */
export interface ItemReading {
  /** The rate limit as of the latest answer. Absent or null when the tracker does not say. */
  readonly quota?: Quota | null;

  /** Reads one page. `cursor` is null until a first poll has finished. */
  poll(cursor: object | null, options: PollOptions): Promise<PartialPoll | PollResult>;

  /** Null when the item is gone. An outage or a lost permission throws, so neither is mistaken for a deletion. */
  read(address: ItemAddress): Promise<FetchedItem | null>;
}

export interface HistoryReading {
  /** Who changed what, oldest first. It may lack entries, or lag a moment behind the item. */
  history(key: string): Promise<HistoryEntry[]>;
}

export interface OccurrenceReading {
  /** The item's comments, reviews and failed checks, as far as there is an interest in them. Oldest first. Our replies in threads are left out. */
  occurrences(fetched: FetchedItem, query: OccurrenceQuery): Promise<FetchedOccurrence[]>;
}

export interface StateSetting {
  /** Returns the item's state as a read would now give it. An unknown name is a permanent error. */
  setState(key: string, name: string, signal: AbortSignal): Promise<Pick<Item, 'state' | 'isClosed'>>;
}

export interface Assigning {
  /** Makes `who` the one assignee, or nobody. Returns `assignees` as a read would now give them. */
  setAssignee(key: string, who: string | null, signal: AbortSignal): Promise<string[]>;
}

export interface Labelling {
  /** The labels that the project's items can carry, named as a read would give them. */
  labels(): Promise<string[]>;

  /**
   * Creates any label that does not exist. Adding a label that the item has is harmless. Returns the labels' names as a
   * read would give them, and those of any labels that they replaced.
   */
  addLabels(
    key: string,
    names: readonly string[],
    signal: AbortSignal,
  ): Promise<{ added: string[]; displaced: string[] }>;

  /** Removing an absent label is harmless. Returns the names, as a read gave them, that the item now lacks. */
  removeLabel(key: string, name: string, signal: AbortSignal): Promise<string[]>;
}

export interface Commenting {
  /** Safe to repeat with the same `id`, provided that `isRepeat` says so. */
  postComment(key: string, comment: NewComment, signal: AbortSignal): Promise<void>;
}

export interface Claiming {
  /** Safe to repeat with the same `id`. A refused claim is a permanent error. Returns what it changed of the item. */
  changeCustody(key: string, custody: Custody, id: string, signal: AbortSignal): Promise<Partial<Item>>;
}

export interface TokenChecking {
  /** Throws when the tracker refuses the credential. It is also called for a token by itself, with empty filters. */
  account(): Promise<TokenOwner>;
}

/** For a tracker whose repositories or teams can be renamed. */
export interface SourceFinding {
  /** Throws with status 404 when the credential sees no such source. */
  findSource(which: { id: string } | { name: string }): Promise<FoundSource>;
}

export interface CodeHosting {
  readonly code: CodeHost;

  /** Lists every repository that the credential can see. It is also called for a token by itself, with empty filters. */
  repositories(): Promise<Repository[]>;
}

export interface PullFollowing {
  readonly forge: Forge;
}

export interface DiscussionReading {
  readonly discussions: Discussions;
}

export interface RoleChecking {
  readonly vetting: Vetting;
}

/** One project's view of its tracker, which has only the abilities that its source has. Failures are `TrackerError`s. */
export type Tracker = ItemReading &
  Partial<HistoryReading & OccurrenceReading & RoleChecking & TokenChecking & SourceFinding & CodeHosting> &
  Partial<Commenting & Labelling & StateSetting & Assigning & Claiming> &
  Partial<PullFollowing & DiscussionReading>;

export interface RequestTerms {
  isWrite: boolean;
  /** Writes are a second apart even before the tracker has pushed back. */
  alwaysPaced: boolean;
  signal?: AbortSignal | undefined;
}

/** Sends requests to a tracker, and keeps one credential within its rate limit across projects and replicas. */
export interface RateLimitedClient {
  /** Every request must use this function, which refuses forbidden addresses. */
  fetch(url: string, init: RequestInit): Promise<Response>;

  /**
   * Calls `request` when the credential has room for it, and throws while the credential is rate-limited. `request` makes one
   * request under the signal that it is given, reads the whole answer, and calls `park` if that is a limit. A read may be called twice.
   */
  send<Answer>(terms: RequestTerms, request: (signal?: AbortSignal) => Promise<Answer>): Promise<Answer>;

  /** Blocks the credential and returns until when. Without `waitMs`, the wait is a minute and doubles with each repeat. */
  park(limit: { waitMs: number | undefined; paceAfterwards: boolean }): Promise<Date>;
}

/** Keeps no rate limit. It is for single requests that are made without a database. */
export const DIRECT_CLIENT: RateLimitedClient = {
  fetch,
  send: ({ signal }, request) => request(signal),
  park: ({ waitMs = 60_000 }) => Promise.resolve(new Date(Date.now() + waitMs)),
};
