import { cleanText, truncate } from '#rules';
import type { Comment, KeyedComment } from '#sources/port';

export const LONGEST_TITLE = 256;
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
