import type { board } from '#descriptions/board';
import { BOARD, cardKey, cardNumberIn, cardRef } from '#rules';
import type { AdapterFor } from '#sources/port';

/** There is nothing to connect to: the board stores each card's item as it changes the card. */
export const boardAdapter: AdapterFor<typeof board, unknown> = {
  sourceOf: () => BOARD,
  keyOf(_spec, ref) {
    const number = cardNumberIn(ref);
    return number && ref.toLowerCase() === cardRef(number) ? cardKey(number) : undefined;
  },
  refIn({ pathname }) {
    const number = cardNumberIn(/\/kanban\/(\d+)\/?$/.exec(pathname)?.[1] ?? '');
    return number ? cardRef(number) : undefined;
  },
};
