import { useDocumentVisibility } from '@mantine/hooks';
import { useEffect, useState } from 'react';
import { followStream } from '#sdk';
import { refreshQueries, signOutIfRefused } from './query-client.js';
import { useSession } from './session.js';

const BETWEEN_REFRESHES_MS = 700;

/** Runs `act` at once. Calls made meanwhile become one more, so a slow server is never asked faster than it answers. */
function throttled(act: () => Promise<void>) {
  let isBusy = false;
  let isDue = false;
  return async () => {
    isDue = true;
    if (isBusy) return;
    for (isBusy = true; isDue; await new Promise((resolve) => setTimeout(resolve, BETWEEN_REFRESHES_MS))) {
      isDue = false;
      await act();
    }
    isBusy = false;
  };
}

const refreshSoon = throttled(refreshQueries);

/** A browser opens six connections to a host, so tabs in the background must not keep theirs. */
export const useMayStream = () => useDocumentVisibility() === 'visible';

/** Refreshes the screen on every event of the organization. Returns false while the stream is lost. */
export function useLiveUpdates(): boolean {
  const { api } = useSession();
  const mayStream = useMayStream();
  const [isConnected, setConnected] = useState(true);
  useEffect(() => {
    if (!mayStream) return;
    const stop = new AbortController();
    const follow = async () => {
      // Each connection starts from the present: its `ready` refreshes everything, so nothing needs replaying.
      const events = followStream((options) => api.streamEvents({ ...options, headers: {} }), {
        signal: stop.signal,
        onConnection: setConnected,
      });
      for await (const { type } of events) {
        if (type === 'ready') setConnected(true);
        void refreshSoon();
      }
    };
    follow().catch((error: Error) => {
      setConnected(false);
      signOutIfRefused(error);
    });
    return () => stop.abort();
  }, [api, mayStream]);
  return isConnected;
}
