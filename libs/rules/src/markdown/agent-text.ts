import { sourcesWith } from '#descriptions';
import { codeBlock, inlineCode } from './code.js';
import { blanked, CODE, HTML_BLOCKS, named, replacing, spansOf, spliced, type Span, type Splice } from './spans.js';

export interface SanitizeOptions {
  /** Whether the text's mentions may notify people. */
  mentions?: boolean | undefined;
  /** Set for a pull request's text, where "fixes" closes an issue. Lists the names of the one issue that it may close. */
  closes?: string[] | undefined;
}

/** Each change may uncover more Markdown. A text that needs more rounds than this is hostile, and is posted as code. */
const MOST_ROUNDS = 6;

const TAG = /<(?!br ?\/?>)(?=[a-z/!?])/gi;
const TAG_AT_LINE_START = /(?<=^[ \t>]{0,40})</gm;

/** An HTML entity could spell a mention or a keyword that the patterns below would miss. */
const ENTITY = /&(?!(?:lt|gt|amp|quot);)(?=#?\w+;)/g;

const MENTION = /(?<![a-z\d\\])\\*@(?:\\?[\w-])+(?:\\?\/(?:\\?[\w-])+)?/gi;

/** Some trackers turn the address of a person's profile into a mention. */
const PROFILES = sourcesWith('mentionUrls').map(({ mentionUrls }) => mentionUrls);

/** Linear folds all that follows this line into a section. */
const FOLD = /(?<=^ {0,3})\+(?=\+\+)/gm;

/** The keywords that close or reopen an issue on a code host, or through a tracker's integration with one, and the issue that follows. */
const CLOSING =
  /(?<![a-z\d])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|complet(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?)(?=[\s:*_~[<\\>]{1,40}(https?:\/\/[^\s/]+\/[^\s)>\]]{0,200}?\/(?:issues?|pulls?|work_items|merge_requests)\/[\w-]+|(?:[\w.-]{1,100}\/[\w.-]{1,100})?\\?[#!]\d+|[a-z\d]{1,10}\\?-\d+))/gi;

const asCode = (text: string) => inlineCode(text.replaceAll('\\', ''));

function closings(text: string, prose: string, own: string[]): Splice[] {
  const isOwn = (issue = '') => own.some((name) => name.toLowerCase() === issue.toLowerCase());
  // The keyword alone becomes code, which also parts it from the issue in a squashed commit's message.
  return [...text.matchAll(CLOSING)]
    .filter(({ 1: issue, index }) => prose[index] !== '\0' && !isOwn(issue))
    .map(({ 0: word, index }) => [index, index + word.length, asCode(word)]);
}

function changesTo(text: string, spans: Span[], { mentions, closes }: SanitizeOptions): Splice[] {
  const html = named(spans, HTML_BLOCKS);
  const definitions = named(spans, ['LinkReference']);
  // The contents of HTML blocks and definitions are checked in the next round, once they have been escaped.
  const live = blanked(text, [...named(spans, CODE), ...html, ...definitions]);
  const addresses = named(spans, ['URL', 'Autolink']).filter(({ from }) =>
    /^<?(https?:|www\.)/.test(text.slice(from, from + 7)),
  );
  const prose = blanked(live, addresses);
  const unescaped = blanked(prose, named(spans, ['Escape']));
  return [
    ...html.flatMap(({ from, to }) =>
      replacing(text.slice(from, to), TAG_AT_LINE_START, () => '&lt;').map(([start, end, escaped]): Splice => [
        from + start,
        from + end,
        escaped,
      ]),
    ),
    // A definition is not shown, so it could hide anything.
    ...definitions.map(({ from }): Splice => [from, from, '\\']),
    ...replacing(unescaped, /!(?=\[)/g, () => '\\!'),
    ...replacing(unescaped, TAG, () => '&lt;'),
    ...replacing(unescaped, ENTITY, () => '&amp;'),
    ...replacing(unescaped, FOLD, () => '\\+'),
    ...(mentions
      ? []
      : [...replacing(prose, MENTION, asCode), ...PROFILES.flatMap((profile) => replacing(live, profile, asCode))]),
    ...(closes ? closings(text, prose, closes) : []),
  ];
}

/** The fence that a last code block lacks. Without it, whatever is put after the text would be code too. */
function missingFence(text: string): string {
  const sample = `${text}\n\n---`;
  const open = named(spansOf(sample), ['FencedCode']).find(({ to }) => to === sample.length);
  return open ? `\n${/^(`+|~+)/.exec(sample.slice(open.from))?.[0]}` : '';
}

/**
 * An agent's Markdown, fit to be posted under Parallax's name. It mentions nobody, loads no image, hides nothing and
 * leaves nothing open. Its code is untouched, and its other text reads the same.
 */
export function sanitizeAgentMarkdown(markdown: string, options: SanitizeOptions = {}): string {
  let text = markdown.replace(/\r\n?/g, '\n');
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const changes = changesTo(text, spansOf(text), options);
    if (!changes.length) return text + missingFence(text);
    text = spliced(text, changes);
  }
  return codeBlock(markdown);
}

const mentionsInTitle = (title: string) => replacing(blanked(title, named(spansOf(title), CODE)), MENTION, asCode);

/** A pull request's title is plain text, but a squashed commit's message begins with it. */
export const sanitizePullTitle = (title: string, closes: string[]) =>
  spliced(title, [...closings(title, title, closes), ...mentionsInTitle(title)]);
