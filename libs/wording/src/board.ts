/** What an integration made of a card's lane. Each text completes "Its lane …". */
export const INTEGRATION_RESULTS = {
  merged: 'was merged',
  already_merged: 'was already on the integration branch',
  conflict: 'has a conflict, and was not merged',
  gates_failed: 'fails a gate once it is merged, and was left out',
  not_reached: 'was not reached, since the integration stopped before it',
  unfinished: 'was in an integration that ended without a result',
};

export type IntegrationResult = keyof typeof INTEGRATION_RESULTS;

/** A column's count. Review's limit is set against all its cards, and not only those that a filter shows. */
export function columnCount(shown: number, review?: { reviewLimit: number | null; inReview: number }): string {
  const count = shown.toLocaleString('en-US');
  if (!review?.reviewLimit) return count;
  const use = `${review.inReview.toLocaleString('en-US')} of ${review.reviewLimit}`;
  return shown === review.inReview ? use : `${count} shown, ${use}`;
}

/** Warns that archiving a card which is not done leaves its children blocked. Undefined if it leaves none so. */
export function blockedByArchiving(card: {
  column: string;
  children: { number: number; column: string; archived: boolean }[];
}) {
  const waiting = card.children.filter(({ column, archived }) => column !== 'done' && !archived);
  if (card.column === 'done' || !waiting.length) return undefined;
  const numbers = waiting.map(({ number }) => `#${number}`).join(', ');
  return `The cards that wait for it stay blocked: ${numbers}. To free them, take it out of what they wait for.`;
}
