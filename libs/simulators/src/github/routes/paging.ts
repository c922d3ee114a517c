import { z } from 'zod';
import { ApiError } from '../api-error.js';
import type { GithubItem } from '../item.js';
import type { Call, Reply } from './call.js';

const DEEPEST_PAGE_WITHOUT_CURSOR = 10;

const Positive = z.coerce.number().int().min(1);
const Paging = z.object({
  per_page: Positive.catch(30).transform((size) => Math.min(size, 100)),
  page: Positive.catch(1),
  after: z.string().optional(),
});

/** An ISO time, as epoch seconds. */
export const Since = z.iso
  .datetime({ offset: true })
  .transform((time) => Math.floor(Date.parse(time) / 1000))
  .default(0);

/** Pages by offset, so a row that moves during a walk makes its neighbours repeat or go missing. */
export function offsetPage<Row>(call: Call, rows: readonly Row[], view: (row: Row) => unknown = (row) => row): Reply {
  const { per_page: size, page } = call.query(Paging);
  const last = Math.ceil(rows.length / size);
  return {
    body: rows.slice((page - 1) * size, page * size).map(view),
    headers: linkHeader(call, {
      ...(page > 1 && { prev: { page: page - 1 }, first: { page: 1 } }),
      ...(page < last && { next: { page: page + 1 }, last: { page: last } }),
    }),
  };
}

/** What the lists of issues and of pull requests share. Of GitHub's filters, only those that Parallax sends are simulated. */
export const ItemListing = z.object({
  state: z.enum(['open', 'closed', 'all']).default('open'),
  sort: z.enum(['created', 'updated']).default('created'),
  direction: z.enum(['asc', 'desc']).optional(),
});
type Listing = z.output<typeof ItemListing>;

export const listed = <Item extends GithubItem>(items: Item[], { state }: Listing) =>
  items.filter((item) => !item.deleted && (state === 'all' || item.state === state));

/** A total order on items: by one time, then by number. */
export class ItemOrder {
  private readonly sign: number;
  private readonly time: 'createdAt' | 'updatedAt';

  constructor({ sort }: Listing, direction: 'asc' | 'desc') {
    this.time = `${sort}At`;
    this.sign = direction === 'asc' ? 1 : -1;
  }

  sort<Item extends GithubItem>(items: Item[]): Item[] {
    return items.sort((a, b) => this.compare(a, b[this.time], b.number));
  }

  cursorAt(item: GithubItem): string {
    return Buffer.from(`${item[this.time]}:${item.number}`).toString('base64url');
  }

  after(cursor: string, items: GithubItem[]): GithubItem[] {
    const position = /^(\d+):(\d+)$/.exec(Buffer.from(cursor, 'base64url').toString());
    if (!position) throw new ApiError(422, 'The cursor is not valid.');
    const [key, number] = [Number(position[1]), Number(position[2])];
    return items.filter((item) => this.compare(item, key, number) > 0);
  }

  private compare(item: GithubItem, key: number, number: number): number {
    return this.sign * (item[this.time] - key || item.number - number);
  }
}

/** The issues list: `next` carries a cursor, there is no `last`, and a deep page without a cursor is refused. */
export function cursorPage(call: Call, items: GithubItem[], order: ItemOrder): Reply {
  const { per_page: size, page, after } = call.query(Paging);
  if (after === undefined && page > DEEPEST_PAGE_WITHOUT_CURSOR) {
    throw new ApiError(
      422,
      'Pagination with the page parameter is not supported for large datasets, please use cursor based pagination (after/before)',
    );
  }
  const ahead =
    after === undefined ? order.sort(items).slice((page - 1) * size) : order.sort(order.after(after, items));
  const last = ahead.length > size ? ahead[size - 1] : undefined;
  return {
    body: ahead.slice(0, size).map((item) => item.issueView()),
    headers: linkHeader(call, last ? { next: { page: page + 1, after: order.cursorAt(last) } } : {}),
  };
}

function linkHeader(call: Call, relations: Record<string, { page: number; after?: string }>): Record<string, string> {
  const links = Object.entries(relations).map(([relation, parameters]) => {
    const { url } = call;
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, String(value));
    return `<${url.href}>; rel="${relation}"`;
  });
  return links.length > 0 ? { link: links.join(', ') } : {};
}
