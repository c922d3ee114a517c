import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { followChannel, type MessageDto } from '#sdk';
import { useMayStream } from '../api/live.js';
import { useSession } from '../api/session.js';

export const PAGE_SIZE = 50;
const MAX_MESSAGES = 1000;

/** Holds consecutive messages of a channel, and loads more at either end. From the newest on, it follows the stream. */
export function useMessages(name: string, first: MessageDto[], startsLive: boolean) {
  const { api } = useSession();
  const mayStream = useMayStream();
  const [messages, setMessages] = useState(first);
  const [isLive, setLive] = useState(startsLive);
  const [streamError, setStreamError] = useState<Error | null>(null);
  const last = useRef(first.at(-1)?.seq ?? 0);

  useEffect(() => {
    if (!isLive || !mayStream || streamError) return;
    const stop = new AbortController();
    const follow = async () => {
      const events = followChannel(api, name, { after: last.current, limit: 200, signal: stop.signal });
      for await (const { message } of events) {
        if (!message || stop.signal.aborted) continue;
        last.current = message.seq;
        // After a long absence the stream skips messages. The list then starts over, and "Earlier messages" loads them.
        setMessages((known) =>
          known.at(-1)?.seq === message.seq - 1
            ? [...known.slice(known.length < MAX_MESSAGES ? 0 : 1), message]
            : [message],
        );
      }
    };
    follow().catch(setStreamError);
    return () => stop.abort();
  }, [api, name, isLive, mayStream, streamError]);

  const pageBefore = async (before: number) =>
    (await api.listMessages({ path: { name }, query: { before, limit: PAGE_SIZE } })).messages;
  const earlier = useMutation({
    mutationFn: pageBefore,
    onSuccess: (page, before) => setMessages((known) => (known[0]?.seq === before ? [...page, ...known] : known)),
  });
  const later = useMutation({
    mutationFn: async () => (await pageBefore(last.current + PAGE_SIZE + 1)).filter(({ seq }) => seq > last.current),
    onSuccess: (page) => {
      last.current = page.at(-1)?.seq ?? last.current;
      setMessages((known) => [...known, ...page]);
      setLive(page.length < PAGE_SIZE);
    },
  });
  // Earlier messages may have been pruned, in which case their page comes back empty.
  const hasEarlier = (messages[0]?.seq ?? 1) > 1 && earlier.data?.length !== 0;
  return { messages, isLive, hasEarlier, earlier, later, streamError, retryStream: () => setStreamError(null) };
}
