// For a tracker that has no idempotency key, and on which Parallax therefore knows its comments by a hidden mark.
import { cleanText, truncate } from '#rules';
import type { Comment } from './discussion.js';
import type { KeyedComment } from './forge.js';

/** The most characters that are written to a comment or to an item's body. */
export const LONGEST_BODY = 65_536;

/** This mark is hidden in each comment that Parallax posts. */
export const markOf = (key: string) => `<!-- parallax:${key} -->`;

/** The mark comes first, where an unclosed code fence in the text cannot make it visible. */
export const withMark = ({ key, markdown }: KeyedComment) => truncate(`${markOf(key)}\n${markdown}`, LONGEST_BODY);

/** Anyone can copy a mark, so it counts only if `isOurs` agrees. */
export function readMark(text: string, isOurs: (key: string) => boolean): Pick<Comment, 'body' | 'ownKey'> {
  const [mark = '', key] = /^<!-- parallax:(\S+) -->\r?\n?/.exec(text) ?? [];
  return key && isOurs(key)
    ? { body: cleanText(text.slice(mark.length)), ownKey: key }
    : { body: cleanText(text), ownKey: null };
}

/** Reads the mark of one of an item's comments, which are given oldest first. A copy can only come after its original. */
export function readFirstMark<Raw extends { body?: string }>(comment: Raw, all: Raw[], ownKeys: readonly string[]) {
  const isFirstWith = (key: string) => comment === all.find(({ body }) => body?.startsWith(markOf(key)));
  return readMark(comment.body ?? '', (key) => ownKeys.includes(key) && isFirstWith(key));
}
