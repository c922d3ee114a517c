import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import { useEffect, useMemo, useRef } from 'react';
import { keepingKeys, ParallaxError, type Parallax } from '#sdk';
import { describeProblem } from '#wording';
import { announce } from '../ui/announce.js';
import { refreshQueries } from './query-client.js';
import { useSession } from './session.js';

export interface ActionOptions<Result, Input> {
  /** The toast that is shown on success. It names what was acted on. */
  done?: string | ((result: Result, input: Input) => string | undefined);
  onSuccess?: (result: Result, input: Input) => void;
  /** The caller shows `error` itself, as a form does, so there is a toast only if the caller has left the screen. */
  showsError?: boolean;
  errorTitle?: string;
  /** Names the draft that is sent. A draft that is sent again after a return to its screen keeps its Idempotency-Key. */
  draftName?: string;
}

const DOUBLE_CLICK_MS = 500;

const draftClients = new WeakMap<Parallax, Map<string, Parallax>>();

function clientFor(api: Parallax, draftName: string | undefined): Parallax {
  const fresh = keepingKeys(api, { afterSuccessMs: DOUBLE_CLICK_MS });
  if (!draftName) return fresh;
  const clients = draftClients.get(api) ?? new Map<string, Parallax>();
  const client = clients.get(draftName) ?? fresh;
  draftClients.set(api, clients.set(draftName, client));
  return client;
}

export const problemsOf = (error: Error | null) => (error instanceof ParallaxError ? error.details : []);

/**
 * Makes a change through the API, and stays pending until the screen shows its effect. A double click, or a retry after
 * a failure, reuses the first Idempotency-Key, so it creates nothing twice.
 */
export function useAction<Result, Input = void>(
  act: (api: Parallax, input: Input) => Promise<Result>,
  { done, onSuccess, showsError, errorTitle = 'That did not work', draftName }: ActionOptions<Result, Input> = {},
) {
  const session = useSession();
  const api = useMemo(() => clientFor(session.api, draftName), [session.api, draftName]);
  const isOnScreen = useRef(false);
  useEffect(() => {
    isOnScreen.current = true;
    return () => void (isOnScreen.current = false);
  }, []);
  const underWay = useRef(new Set<unknown>());
  const mutation = useMutation({
    mutationFn: (input: Input) => act(api, input).finally(() => underWay.current.delete(input)),
    onSuccess: (result, input) => {
      const message = typeof done === 'function' ? done(result, input) : done;
      if (message) announce(message);
      onSuccess?.(result, input);
      return refreshQueries();
    },
    onError: (error) => {
      const message = problemsOf(error).map(describeProblem).join(' ') || error.message;
      if (!showsError || !isOnScreen.current)
        notifications.show({ color: 'red', title: errorTitle, message, autoClose: 10_000 });
      // A refusal often means that the screen is out of date.
      void refreshQueries();
    },
  });
  // A second click can come before `isPending` has been rendered.
  const mutate: typeof mutation.mutate = (...call) => {
    const [input] = call;
    if (underWay.current.has(input)) return;
    underWay.current.add(input);
    mutation.mutate(...call);
  };
  return { ...mutation, mutate };
}
