import { keepPreviousData, useQuery, type QueryKey } from '@tanstack/react-query';
import type { Parallax } from '#sdk';
import { SLOW_REFETCH_MS } from './query-client.js';
import { useSession } from './session.js';

const LARGEST_PAGE = 200;
const SETTLING_MS = 2000;

interface QueryOptions<T = unknown> {
  enabled?: boolean;
  /** Set to false for data that is costly or never changes. No event, action or timer then reads it again. */
  live?: boolean;
  /** Replaces the default interval between reads, even when `live` is false. */
  refetchInterval?: number;
  /** Returns true while the data is about to change without an event. It is then read every two seconds. */
  isSettling?: (data: T) => boolean;
  /** While the answer for a new key loads, show the last one. */
  keepPrevious?: boolean;
}

/** `key` identifies the cached answer, so it must hold everything that `read` depends on. */
export function useApiQuery<T>(key: QueryKey, read: (api: Parallax) => Promise<T>, options: QueryOptions<T> = {}) {
  const { api } = useSession();
  const { live = true, keepPrevious, isSettling, ...rest } = options;
  return useQuery<T>({
    queryKey: key,
    queryFn: () => read(api),
    meta: { live },
    ...(!live && { refetchInterval: false, refetchOnWindowFocus: false }),
    ...(keepPrevious && { placeholderData: keepPreviousData }),
    ...(isSettling && {
      refetchInterval: ({ state: { data } }) =>
        data !== undefined && isSettling(data) ? SETTLING_MS : SLOW_REFETCH_MS,
    }),
    ...rest,
  });
}

interface PageQuery {
  cursor?: string;
  limit: number;
}

/** Reads every page of a short list. The first part of `key` is the field of a page that holds its rows. */
export function useAllPages<
  Field extends string,
  Page extends Record<Field, unknown[]> & { nextCursor: string | null },
>(
  key: [Field, ...unknown[]],
  readPage: (api: Parallax, query: PageQuery) => Promise<Page>,
  options?: QueryOptions<Page[Field][number][]>,
) {
  const readAll = async (api: Parallax) => {
    const rows: Page[Field][number][] = [];
    let cursor: string | undefined;
    do {
      const page = await readPage(api, { cursor, limit: LARGEST_PAGE });
      rows.push(...page[key[0]]);
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
    return rows;
  };
  return useApiQuery(key, readAll, options);
}
