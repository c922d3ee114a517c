import { BOARD, cardKey, cardNumberIn, cardRef } from '#rules';
import type { TrackerAdapter } from '#sources/port';

/** There is nothing to connect to: the board stores each card's item as it changes the card. */
export const boardAdapter: TrackerAdapter<unknown> = {
  sourceOf: () => BOARD,
  repositoryOf: () => undefined,
  credentialOf: () => BOARD,
  filteredOut: () => undefined,
  keyOf(_spec, ref) {
    const number = cardNumberIn(ref);
    return number && ref.toLowerCase() === cardRef(number) ? cardKey(number) : undefined;
  },
  refIn({ pathname }) {
    const number = cardNumberIn(/\/kanban\/(\d+)\/?$/.exec(pathname)?.[1] ?? '');
    return number ? cardRef(number) : undefined;
  },
  readDelivery: () => [],
};
