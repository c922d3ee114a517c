import { byUpdateTime } from '#sources/port';

/** Reads every page of one poll, and returns them as one result. Each position goes through JSON, as a stored one does. */
export async function wholePoll(tracker, cursor, options) {
  const pages = [await tracker.poll(cursor, options)];
  while (pages.at(-1).position)
    pages.push(await tracker.poll(cursor, { ...options, position: JSON.parse(JSON.stringify(pages.at(-1).position)) }));
  const items = new Map(pages.flatMap(({ fetchedItems }) => fetchedItems).map((fetched) => [fetched.key, fetched]));
  const alsoRead = new Map(pages.flatMap((page) => page.alsoRead).map((address) => [address.key, address]));
  return { ...pages.at(-1), fetchedItems: [...items.values()].sort(byUpdateTime), alsoRead: [...alsoRead.values()] };
}
