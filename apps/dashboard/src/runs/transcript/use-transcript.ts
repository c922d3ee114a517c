import { useEffect, useRef, useState } from 'react';
import { followRun, type RunEventDto } from '#sdk';
import { useMayStream } from '../../api/live.js';
import { queryClient } from '../../api/query-client.js';
import { useSession } from '../../api/session.js';
import { appendEntries, type Passage } from './passages.js';

const RENDER_EVERY_MS = 100;

/** Follows one run for as long as the component lives. */
export function useTranscript(runId: string) {
  const { api } = useSession();
  const mayStream = useMayStream();
  const [passages, setPassages] = useState<Passage[]>([]);
  const [phase, setPhase] = useState<'loading' | 'live' | 'ended'>('loading');
  const [error, setError] = useState<Error | null>(null);
  const position = useRef<number>(undefined);

  useEffect(() => {
    if (!mayStream || error) return;
    const stop = new AbortController();
    const unshown: RunEventDto[] = [];
    const show = () => {
      const entries = unshown.splice(0);
      if (entries.length) setPassages((earlier) => appendEntries(earlier, entries));
    };
    const timer = setInterval(show, RENDER_EVERY_MS);
    const follow = async () => {
      for await (const { type, entry } of followRun(api, runId, { after: position.current, signal: stop.signal })) {
        if (stop.signal.aborted) return;
        if (entry) {
          unshown.push(entry);
          position.current = entry.position;
          continue;
        }
        show();
        setPhase(type === 'end' ? 'ended' : 'live');
        // The run is read again here, since not every change to it appears in the event log.
        void queryClient.invalidateQueries({ queryKey: ['run', runId] });
      }
    };
    void follow()
      .catch(setError)
      .finally(() => clearInterval(timer));
    return () => {
      stop.abort();
      show();
    };
  }, [api, runId, mayStream, error]);

  return { passages, phase, error, retry: () => setError(null) };
}
