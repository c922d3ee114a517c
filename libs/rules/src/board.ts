import type { Item } from './item.js';

/** The board's provider, and the id of its project unless the organization has one of its own by that name. */
export const BOARD = 'board';

export const CARD_COLUMNS = ['todo', 'doing', 'review', 'done'] as const;
export type CardColumn = (typeof CARD_COLUMNS)[number];

export const cardRef = (number: number) => `${BOARD}#${number}`;

export const cardKey = (number: number) => `card ${number}`;

/** Reads `12`, `#12` and `board#12`. */
export function cardNumberIn(text: string): number | undefined {
  const digits = /^(?:(?:board)?#)?([1-9]\d{0,8})$/i.exec(text.trim())?.[1];
  return digits ? Number(digits) : undefined;
}

export const isCard = ({ provider }: Pick<Item, 'provider'>) => provider === BOARD;
