import { GFM, parser } from '@lezer/markdown';

/** This parser gives positions, and stays fast on nested brackets and tags that take other parsers seconds. */
const markdown = parser.configure([GFM, { remove: ['Emphasis', 'Strikethrough'] }]);

/** The time to find links grows with the square of their number in one word. */
const LONG_WORD = /(?<!\S)\S{4000,}/g;

export interface Span {
  /** The parser's name for it, such as `InlineCode`. */
  name: string;
  from: number;
  to: number;
}

/** Replaces the text between two positions. */
export type Splice = [from: number, to: number, text: string];

export const CODE = ['InlineCode', 'FencedCode', 'CodeBlock'];
export const HTML_BLOCKS = ['HTMLBlock', 'CommentBlock', 'ProcessingInstructionBlock'];

/** Parsers differ on a backtick or backslash in a bare address, and on code after an escaped backtick, so neither is relied on. */
function isAmbiguous({ name, from }: Span, text: string): boolean {
  if (name !== 'InlineCode' && name !== 'Escape') return false;
  const before = text.slice(Math.max(from - 500, 0), from);
  const word = before.slice(Math.max(...[' ', '\n', '<'].map((mark) => before.lastIndexOf(mark))) + 1);
  return word.includes('://') || word.includes('www.') || (name === 'InlineCode' && before.includes('\\``'));
}

/** Every part of the text, in order, with a part before those within it. */
export function spansOf(text: string): Span[] {
  const spans: Span[] = [];
  // The parser knows only one kind of line end. These replacements keep every position.
  const lines = text.replace(/\r(?=\n)/g, ' ').replaceAll('\r', '\n');
  const cursor = markdown.parse(lines.replace(LONG_WORD, (word) => word.replace(/[[\]]/g, 'x'))).cursor();
  let definitionEnd = 0;
  while (cursor.next()) {
    const span = { name: cursor.name, from: cursor.from, to: cursor.to };
    // The parser takes an indented line after a link's definition for code. To GitHub, it goes on with the paragraph.
    if (span.name === 'CodeBlock' && definitionEnd && !/\n\s*\n/.test(lines.slice(definitionEnd, span.from)))
      span.name = 'Paragraph';
    if (['CodeBlock', 'Paragraph', 'LinkReference'].includes(cursor.name))
      definitionEnd = span.name === 'LinkReference' ? span.to : 0;
    if (!isAmbiguous(span, text)) spans.push(span);
  }
  return spans;
}

export const named = (spans: Span[], names: string[]) => spans.filter(({ name }) => names.includes(name));

/** The text with those spans blanked by `filler`, so that a pattern finds nothing in them and every position still holds. */
export const blanked = (text: string, spans: Span[], filler = '\0') =>
  spliced(
    text,
    spans.map(({ from, to }) => [from, to, filler.repeat(to - from)]),
  );

/** When two splices overlap, only the earlier one is applied. */
export function spliced(text: string, splices: Splice[]): string {
  let [result, position] = ['', 0];
  for (const [from, to, replacement] of splices.toSorted((a, b) => a[0] - b[0])) {
    if (from < position) continue;
    result += text.slice(position, from) + replacement;
    position = to;
  }
  return result + text.slice(position);
}

/** A splice for each match of the pattern. */
export const replacing = (text: string, pattern: RegExp, replacement: (found: string) => string): Splice[] =>
  [...text.matchAll(pattern)].map(({ 0: found, index }) => [index, index + found.length, replacement(found)]);
