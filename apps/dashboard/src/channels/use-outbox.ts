import type { Parallax } from '#sdk';
import { useAction } from '../api/use-action.js';
import { useDraftValue, useKeptDraft } from '../forms/drafts.js';

interface Unsent {
  body: string;
  /** It is kept with the text, so a message whose answer was lost is posted once, even after a reload. */
  idempotencyKey: string;
}

/** Keeps a channel's messages in this tab until the server has them. They go in order, so a failure holds up those behind it. */
export function useOutbox(address: string, onSent: () => void) {
  const kept = useKeptDraft<Unsent[]>(`unsent to ${address}`, true);
  const read = () => kept.read() ?? [];
  const sendAll = async (api: Parallax) => {
    for (let [next] = read(); next; [next] = read()) {
      const { idempotencyKey } = next;
      await api.sendMessage({ path: { name: address }, body: next });
      const rest = read().filter((message) => message.idempotencyKey !== idempotencyKey);
      kept.write(rest.length ? rest : undefined);
    }
  };
  const sending = useAction(sendAll, {
    showsError: true,
    errorTitle: `Not sent to ${address}. The text is kept there.`,
  });
  const flush = () => sending.mutate(undefined, { onSuccess: onSent });
  const unsent = useDraftValue(kept) ?? [];
  return {
    /** Empty while they are on their way. */
    unsent: sending.isPending ? [] : unsent,
    error: sending.error,
    flush,
    send(body: string) {
      kept.write([...read(), { body, idempotencyKey: crypto.getRandomValues(new Uint32Array(4)).join('-') }]);
      flush();
    },
    /** Empties the outbox, and returns its texts. */
    takeBack() {
      const texts = read().map(({ body }) => body);
      kept.write(undefined);
      return texts;
    },
  };
}
