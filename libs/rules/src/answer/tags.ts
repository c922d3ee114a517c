import { plainText } from './plain-text.js';

export const SUMMARY_TAG = 'PARALLAX_SUMMARY';
export const QUESTION_TAG = 'PARALLAX_QUESTION';
export const TITLE_TAG = 'PARALLAX_TITLE';

const NAME = `(?:${SUMMARY_TAG}|${QUESTION_TAG})`.replaceAll('_', String.raw`\\?_`);

/** Models that were told of the question tag also use it to say that they have none. */
const NO_QUESTION = /^(?:none|n\/a|no questions?)\.?$/i;

/** Headings, bullets, numbers, quote marks and emoji may stand before the tag. A diff's added line and struck-out text hold no tag. */
const TAG = new RegExp(
  String.raw`^(?!\+\S)[^\p{L}~]{0,40}?(?<opening>[*_\x60"]{0,4})${NAME}(?<closing>[*_\x60"]{0,4})` +
    String.raw`(?:[ \t]{0,40}[:：]|[ \t]{1,40}[-–—](?=\s)|(?=[ \t]{1,40}(?:PASS|FAIL)\b)|[ \t]{0,40}$)`,
  'iu',
);
const TAG_AFTER_SENTENCE = new RegExp(String.raw`(?<=[.!])(?<!e\.g\.|i\.e\.) {0,2}(?=[*_]{0,3}${NAME}[*_]{0,3}:)`);
const TITLE = new RegExp(String.raw`^[\s>#*_\x60-]{0,20}${TITLE_TAG.replace('_', '\\\\?_')}[*_\x60]{0,4}:(.*)`);
const FENCE = /^\s*(`{3,}|~{3,})/;
const QUOTE = /^\s*> ?/;

export interface Line {
  /** The line without the tag and the Markdown around the tag. */
  text: string;
  isTagged: boolean;
  /** Its tag is the question tag, and not the summary tag. */
  isQuestion?: boolean;
  /** It is in a block quote or a code block, so it may be somebody else's words. */
  isQuoted: boolean;
  /** The title that the line proposes for a pull request. Such a line has no `text`, so it is in no summary. */
  title?: string;
}

export const isFence = (text: string) => FENCE.test(text);

/** Removes the mark that closes emphasis which began before the tag, and leaves the text's own pairs. */
function withoutClosing(text: string, mark: string): string {
  let depth = 0;
  for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + mark.length)) {
    const [before, after] = [text.charAt(at - 1), text.charAt(at + mark.length)];
    if (/\w/.test(before) && /[a-z\d]/i.test(after)) continue;
    if (/[\s(]/.test(before) && /\S/.test(after)) depth++;
    else if (depth-- === 0) return text.slice(0, at) + text.slice(at + mark.length);
  }
  return text;
}

/** Removes the emphasis that began before the title's tag, and quotation marks round the whole title. */
function withoutWrapping(title: string, line: string): string {
  const mark = /([*_`]{1,3})PARALLAX\\?_TITLE:/.exec(line)?.[1];
  return (mark ? withoutClosing(title, mark) : title).trim().replace(/^"([^"]*)"$/, '$1');
}

function lineOf(text: string): Line {
  const tag = TAG.exec(text);
  const isQuoted = QUOTE.test(text);
  const title = TITLE.exec(text)?.[1];
  if (title !== undefined) return { text: '', isTagged: false, isQuoted, title: withoutWrapping(title, text) };
  if (!tag) return { text, isTagged: false, isQuoted };
  const { opening = '', closing = '' } = tag.groups ?? {};
  const unclosed = (opening.match(/(.)\1*/g) ?? []).filter((mark) => !closing.includes(mark));
  const said = unclosed.reduceRight(withoutClosing, text.slice(tag[0].length)).trim();
  const isQuestion = /question/i.test(tag[0]);
  if (isQuestion && NO_QUESTION.test(said)) return { text: '', isTagged: false, isQuoted };
  return { text: said, isTagged: true, isQuestion, isQuoted };
}

/** An unclosed fence starts no code block, because programs print stray fences and a long answer loses its start. */
function markCodeBlocks(lines: Line[]): void {
  let open: { index: number; fence: string } | undefined;
  for (const [index, { text, isTagged }] of lines.entries()) {
    const fence = isTagged ? undefined : FENCE.exec(text)?.[1];
    if (!fence) continue;
    if (!open) open = { index, fence };
    else if (fence.startsWith(open.fence) && text.trim() === fence) {
      for (const line of lines.slice(open.index, index + 1)) line.isQuoted = true;
      open = undefined;
    }
  }
}

/** Splits an answer into lines and finds its tags. A tag begins a line, or follows a sentence on the last line. */
export function linesOf(output: string): Line[] {
  const texts = plainText(output).trimEnd().split('\n');
  const last = texts.at(-1) ?? '';
  const inline = QUOTE.test(last) || TAG.test(last) ? null : TAG_AFTER_SENTENCE.exec(last);
  if (inline) texts.splice(-1, 1, last.slice(0, inline.index), last.slice(inline.index));
  const lines = texts.map(lineOf);
  markCodeBlocks(lines);
  return lines;
}

/** The index of the last tag that is not quoted, or else of the last quoted one, or else -1. */
export function lastTagIn(lines: Line[]): number {
  const own = lines.findLastIndex(({ isTagged, isQuoted }) => isTagged && !isQuoted);
  return own >= 0 ? own : lines.findLastIndex(({ isTagged }) => isTagged);
}
