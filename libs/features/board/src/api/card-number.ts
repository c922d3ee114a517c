import { notFound } from '#platform/http';
import { cardNumberIn } from '#rules';

/** Reads the id in a path. One that could name no card is refused as a missing card is. */
export function cardNumberOf(id: string): number {
  const number = cardNumberIn(id);
  if (!number) throw notFound('card', id);
  return number;
}
