import type { StoreLink } from '#sources/port';

/** `ada` owns the source and `bob` works on it. `eve` has no role, and exists only where strangers can act. */
export type Person = 'ada' | 'bob' | 'eve';

/** Whatever the driver knows an item by. */
export type Handle = unknown;

/** What some servers cannot stage. */
export type Staging =
  /** A list that comes in pages. */
  | 'pages'
  /** More pull requests than fit on a page, with `openPull`. */
  | 'manyPulls'
  /** `remove`. */
  | 'deletion'
  /** A `letTimePass` of hours. */
  | 'hours'
  /** `rename`. */
  | 'rename'
  /** Answering for a renamed source to someone who has not learnt its new name. */
  | 'formerName'
  /** Recording a change of title in an item's history. */
  | 'titleHistory'
  /** Keeping the versions of an item's text. */
  | 'bodyVersions';

/** One new and empty repository, team or store, and the people around it. Nothing here goes through Parallax. */
export interface SourceDriver {
  /** A project's entry for the config file. The suite puts a proxy before its `apiUrl`. */
  project: { apiUrl?: string };
  /** For a source without `apiUrl`. The link asks `losesReply` once before each write. */
  linkToStores?(losesReply: () => boolean): StoreLink;
  /** The account as items name it. */
  accountOf(person: Person): string;
  /** The name of a state in which an item is closed. */
  closedState: string;

  /** `by` is `ada` unless it is given, here and below. */
  open(title: string, by?: Person): Promise<Handle>;
  openPull?(title: string): Promise<Handle>;
  /** What people call the item now, such as `acme/shop#12`. */
  refOf(item: Handle): string;
  edit(item: Handle, text: { title?: string; body?: string }, by?: Person): Promise<unknown>;
  createLabel(name: string): Promise<unknown>;
  /** Creates the label if it is new. */
  addLabel(item: Handle, name: string, by?: Person): Promise<unknown>;
  removeLabel(item: Handle, name: string, by?: Person): Promise<unknown>;
  comment(item: Handle, body: string, by?: Person): Promise<unknown>;
  close(item: Handle): Promise<unknown>;
  remove?(item: Handle): Promise<unknown>;
  /** The item as the server has it. */
  stored(item: Handle): Promise<{ labels: string[]; comments: string[]; assignees: string[]; isClosed: boolean }>;

  /** Returns the new name. */
  rename?(): Promise<string>;
  /** Makes another source under the name that this one had at first, for the same credential. */
  reuseFirstName?(): Promise<SourceDriver>;
  /** Puts the whole source out of the credential's reach. */
  withdraw(): Promise<unknown>;
  /** Moves the server's clock. A server that cannot stage `hours` only waits for its next second. */
  letTimePass(seconds: number): Promise<unknown>;
}

/** A server that the conformance suite runs on. */
export interface SourceServer {
  name: string;
  provider: string;
  /** The most entries that one of its lists gives at once, or gives unless it is asked for all. */
  pageSize: number;
  /** Why it cannot stage each of these. The cases that need one are skipped, with the reason in their title. */
  cannot?: Partial<Record<Staging, string>>;
  /** Why it is not there in this run. */
  absentBecause?: string;
  start(): Promise<{ newSource(): Promise<SourceDriver>; stop?(): Promise<unknown> }>;
}
