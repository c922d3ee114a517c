import {
  byUpdateTime,
  TrackerError,
  type FetchedItem,
  type PollOptions,
  type PollPage,
  type PollResult,
  type Tracker,
} from '#sources/port';

/** How many items are gathered before they are stored. Many changes are taken together, so that the wanted ones can go first. */
const GATHERED = { changes: 1000, listed: 100 };

/** Pages that follow each other, as one. Its items are distinct, with the oldest change first. */
export interface Pages extends PollPage {
  /** Set when the poll has no further page. */
  end?: PollResult;
  /** Where the poll goes on otherwise. */
  position?: object | undefined;
  /** Why the next page could not be read. */
  failure?: TrackerError;
}

/** Reads pages until there are enough items to store, the poll ends or a page fails. Throws if the first of them fails. */
export async function readPages(
  tracker: Tracker,
  cursor: object | null,
  options: PollOptions,
  isStopping: () => boolean,
): Promise<Pages> {
  const items = new Map<string, FetchedItem>();
  let page = await tracker.poll(cursor, options);
  const pages: Omit<Pages, 'fetchedItems'> = { clock: page.clock, alsoRead: [] };
  for (;;) {
    for (const fetched of page.fetchedItems) items.set(fetched.key, fetched);
    pages.alsoRead.push(...page.alsoRead);
    pages.sourceName = page.sourceName ?? pages.sourceName;
    if (!('position' in page)) {
      pages.end = page;
      break;
    }
    pages.position = page.position;
    if (items.size >= GATHERED[cursor && page.changesFollow ? 'changes' : 'listed'] || isStopping()) break;
    try {
      page = await tracker.poll(cursor, { ...options, position: page.position });
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      pages.failure = error;
      break;
    }
  }
  return { ...pages, fetchedItems: [...items.values()].sort(byUpdateTime) };
}
