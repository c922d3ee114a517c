import { blanked, CODE, HTML_BLOCKS, named, spansOf, spliced, type Span, type Splice } from './spans.js';

const INVISIBLE = String.raw`[[\p{Default_Ignorable_Code_Point}\p{Cc}]--[\t\n\r]]`;

/** Invisible characters that change what a reader sees. Each is kept only when it is alone and in its proper place. */
const SHAPING = [
  // A whole emoji, with its joiners, selectors and the tags of a flag.
  String.raw`(?=\p{Emoji}[\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}])\p{RGI_Emoji}`,
  String.raw`(?<=\p{Extended_Pictographic})[\uFE0E\uFE0F]`,
  // Joiners spell words in Persian and in the scripts of India.
  String.raw`(?<=[[\p{L}\p{M}]--[\p{Script=Latin}\p{Default_Ignorable_Code_Point}]])[\u200C\u200D]`,
  String.raw`(?<=[\p{Script=Arabic}\p{Script=Hebrew}]\p{P}?)[\u200E\u200F\u061C]`,
  String.raw`(?<=\p{Script=Han})[\uFE00-\uFE02\u{E0100}-\u{E01EF}]`,
  String.raw`(?<=[\p{Script=Mongolian}&&\p{L}])[\u180B-\u180F]`,
].join('|');

/** In code, one zero-width character may be the very bug that is reported. A run of them could spell a message. */
const LONE = String.raw`(?<!${INVISIBLE})[\u00AD\u200B-\u200D\u2060\uFEFF\x1B](?!${INVISIBLE})`;

const IN_PROSE = new RegExp(`(${SHAPING})|${INVISIBLE}`, 'gv');
const IN_CODE = new RegExp(`(${SHAPING}|${LONE})|${INVISIBLE}`, 'gv');

const MOST_ROUNDS = 4;

/** Takes the invisible characters out of a plain text, such as a title. */
export const visibleLine = (text: string) => text.replace(IN_PROSE, '$1');

const BLOCKS = /^(Paragraph|Task|TableCell|(ATX|Setext)Heading\d)$/;

/** Finds HTML comments, and what a browser treats as one. In a paragraph, an unclosed comment is shown as text. */
function comments(text: string, spans: Span[]): Splice[] {
  const live = blanked(text, named(spans, [...CODE, 'Escape']));
  const splices: Splice[] = [];
  for (const { name, from, to } of spans) {
    const isHtml = HTML_BLOCKS.includes(name);
    if (!isHtml && !BLOCKS.test(name)) continue;
    const block = text.slice(from, to);
    const neverClosed = new Set<string>();
    let position = 0;
    for (const { 0: opening, index } of live.slice(from, to).matchAll(/<!--|<\?|<!\[CDATA\[|<!(?=[a-z])/gi)) {
      const closing = opening === '<!--' ? '-->' : isHtml || opening === '<!' ? '>' : opening === '<?' ? '?>' : ']]>';
      if (index < position || neverClosed.has(closing)) continue;
      const end = block.indexOf(closing, index + 2);
      if (end < 0) neverClosed.add(closing);
      if (end < 0 && !isHtml) continue;
      position = end < 0 ? block.length : end + closing.length;
      splices.push([from + index, from + position, '']);
    }
  }
  return splices;
}

/** A link's definition is never shown. One that no link uses, as in `[//]: # (text)`, is a comment. */
function unusedDefinitions(text: string, spans: Span[]): Splice[] {
  const definitions = named(spans, ['LinkReference']);
  const labelsIn = (part: string) => part.toLowerCase().match(/\[[^[\]]{1,999}\]/g) ?? [];
  const used = new Set(labelsIn(blanked(text, [...definitions, ...named(spans, CODE)])));
  return definitions
    .filter(({ from, to }) => !used.has(labelsIn(text.slice(from, to))[0] ?? ''))
    .map(({ from, to }) => [from, to, '']);
}

function withoutInvisibles(text: string, spans: Span[]): string {
  let [result, position] = ['', 0];
  for (const { from, to } of named(spans, CODE)) {
    result += visibleLine(text.slice(position, from)) + text.slice(from, to).replace(IN_CODE, '$1');
    position = to;
  }
  return result + visibleLine(text.slice(position));
}

/** A stranger's Markdown, without what a person who read the page would not have seen. Code is left as it is. */
export function visibleText(markdown: string): string {
  let text = markdown;
  // A backtick in a comment can make the next comment look like code, so the rest is read again.
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const spans = spansOf(text);
    const hidden = [...comments(text, spans), ...unusedDefinitions(text, spans)];
    if (!hidden.length) return withoutInvisibles(text, spans);
    text = spliced(text, hidden);
  }
  return visibleLine(text.replace(/<!--[^]*?(?:-->|$)/g, ''));
}
