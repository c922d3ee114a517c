import { clipToLine } from '../text.js';
import { linesOf, TITLE_TAG } from './tags.js';

const LONGEST_TITLE = 120;

export const HOW_TO_PROPOSE_A_TITLE = `To give the pull request a title, put a line in your answer that starts with "${TITLE_TAG}: ".`;

/** The last title that an answer proposes. One in a quote or a code block may be somebody else's, and does not count. */
export function titleIn(output: string | null): string | undefined {
  const title = linesOf(output ?? '').findLast((line) => line.title && !line.isQuoted)?.title;
  return title && clipToLine(title, LONGEST_TITLE);
}
