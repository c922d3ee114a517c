import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import { useMemo, useRef } from 'react';
import { keepingKeys, type Parallax } from '#sdk';
import { refreshQueries } from './query-client.js';
import { useSession } from './session.js';

export interface ActionOptions<Result, Input> {
  /** The toast that is shown on success. */
  done?: string | ((result: Result, input: Input) => string);
  onSuccess?: (result: Result, input: Input) => void;
  /** The caller shows `error` itself, as a form does, so there is no toast for it. */
  showsError?: boolean;
}

const DOUBLE_CLICK_MS = 500;

/**
 * Makes a change through the API, and stays pending until the screen shows its effect. A double click, or a retry after
 * a failure, reuses the first Idempotency-Key, so it creates nothing twice.
 */
export function useAction<Result, Input = void>(
  act: (api: Parallax, input: Input) => Promise<Result>,
  { done, onSuccess, showsError }: ActionOptions<Result, Input> = {},
) {
  const session = useSession();
  const api = useMemo(() => keepingKeys(session.api, { afterSuccessMs: DOUBLE_CLICK_MS }), [session.api]);
  const underWay = useRef(new Set<unknown>());
  const mutation = useMutation({
    mutationFn: (input: Input) => act(api, input).finally(() => underWay.current.delete(input)),
    onSuccess: (result, input) => {
      if (done) notifications.show({ role: 'status', message: typeof done === 'string' ? done : done(result, input) });
      onSuccess?.(result, input);
      return refreshQueries();
    },
    onError: ({ message }) => {
      if (!showsError) notifications.show({ color: 'red', title: 'That did not work', message, autoClose: 10_000 });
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
