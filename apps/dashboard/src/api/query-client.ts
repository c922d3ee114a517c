import { MutationCache, QueryCache, QueryClient, type Query } from '@tanstack/react-query';
import { ParallaxError } from '#sdk';
import { storedKey } from './stored-key.js';

/** Queries are also read on this timer, since some changes, such as a poll or a heartbeat, raise no event. */
export const SLOW_REFETCH_MS = 15_000;

export const hasStatus = (error: unknown, status: number) => error instanceof ParallaxError && error.status === status;

const isRefusal = (error: Error) => error instanceof ParallaxError && error.status !== undefined && error.status < 500;

export function signOutIfRefused(error: Error) {
  if (error instanceof ParallaxError && error.status === 401)
    storedKey.forget(error.code === 'key_expired' ? 'expired' : 'refused');
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: signOutIfRefused }),
  mutationCache: new MutationCache({
    // A spent link or a wrong key says nothing about the session that the browser already has.
    onError: (error, _input, _context, { meta }) => (meta?.signsIn ? undefined : signOutIfRefused(error)),
  }),
  defaultOptions: {
    // The server may be on this machine, so the browser's idea of being offline says nothing.
    queries: {
      networkMode: 'always',
      staleTime: 1000,
      refetchInterval: SLOW_REFETCH_MS,
      retry: (failures, error) => failures < 1 && !isRefusal(error),
    },
    mutations: { networkMode: 'always' },
  },
});

// Data that was read with one API key must not be shown after signing in with another.
storedKey.subscribe(() => queryClient.clear());

const isLive = ({ meta }: Query) => meta?.live !== false;

/** Reads again whatever is on screen, except what was asked for with `live: false`. */
export async function refreshQueries(): Promise<void> {
  // Invalidating does not restart a query's first read, whose answer may predate the change. Those are read twice.
  const firstReads = queryClient
    .getQueryCache()
    .findAll({ fetchStatus: 'fetching', predicate: ({ state }) => state.data === undefined });
  await queryClient.invalidateQueries({ predicate: isLive });
  await queryClient.invalidateQueries({ predicate: (query) => isLive(query) && firstReads.includes(query) });
}
