import { useQuery } from '@tanstack/react-query';
import { useMemo, useSyncExternalStore, type ReactNode } from 'react';
import { Navigate, useLocation } from 'react-router';
import { createParallax } from '#sdk';
import { SLOW_REFETCH_MS } from '../api/query-client.js';
import { SessionContext, type Session } from '../api/session.js';
import { storedKey } from '../api/stored-key.js';
import { Loaded } from '../ui/states.js';
import { readApiUrl, signOut } from './credentials.js';

/** Requests are resent only briefly, since a person is watching and can press the button again. */
const RESEND_FOR_MS = 1000;

/** Shows its children once the server has accepted the stored key, and otherwise leads to the sign-in screen. */
export function SignedIn({ children }: { children: ReactNode }) {
  const apiKey = useSyncExternalStore(storedKey.subscribe, storedKey.read);
  const { pathname, search } = useLocation();
  if (apiKey === null) return <Navigate to="/sign-in" replace state={{ from: pathname + search }} />;
  return (
    <WithKey key={apiKey} apiKey={apiKey}>
      {children}
    </WithKey>
  );
}

function WithKey({ apiKey, children }: { apiKey: string; children: ReactNode }) {
  const check = useQuery({
    queryKey: ['me'],
    queryFn: async () => {
      const apiUrl = await readApiUrl();
      return { apiUrl, me: await createParallax({ baseUrl: apiUrl, apiKey }).getMe() };
    },
    // It is read again like any other query, so that a change of role shows without a reload.
    refetchInterval: ({ state }) => (state.status === 'error' ? 5000 : SLOW_REFETCH_MS),
  });
  const { apiUrl, me } = check.data ?? {};
  const api = useMemo(
    () => apiUrl && createParallax({ baseUrl: apiUrl, apiKey, resendForMs: RESEND_FOR_MS }),
    [apiUrl, apiKey],
  );
  const session = useMemo(
    (): Session | null => (api && apiUrl && me ? { api, apiUrl, me, signOut: () => void signOut(api) } : null),
    [api, apiUrl, me],
  );
  if (session) return <SessionContext value={session}>{children}</SessionContext>;
  return <Loaded query={check}>{() => null}</Loaded>;
}
