import type { KnownBlock, MrkdwnElement } from '@slack/types';
import { truncate } from '#rules';

export interface Link {
  text: string;
  url?: string | null | undefined;
}

/** One entry of a list: a bold label with links beside it, and lines of text below. */
export interface NoticeRow {
  label: string;
  links: Link[];
  lines: string[];
}

/** What to tell people, as plain text. Only `slackMessage` makes markup of it. */
export interface Notice {
  emoji: string;
  headline: string;
  /** What it is about, such as the item. */
  subject?: Link | undefined;
  /** Pass them through `rowsThatFit`. */
  rows?: NoticeRow[];
  body?: string | null | undefined;
  /** Shown exactly, such as a command to approve. */
  code?: string | null | undefined;
  /** The small print, as label and value. */
  facts?: [string, string | null | undefined][];
  /** Where to see more, or to act. */
  link: Link;
  avatar?: { url: string; alt: string } | undefined;
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** At most `max` characters after escaping, which is how Slack counts. */
function escaped(text: string, max: number): string {
  const whole = text.replace(/[&<>]/g, (character) => ENTITIES[character] ?? '');
  return truncate(whole, max).replace(/&\w*…$/, '…');
}

const oneLine = (text: string, max: number) => escaped(text.replace(/\s+/g, ' ').trim(), max);

function webAddress(url: string | null | undefined): string | undefined {
  const href = url && URL.canParse(url) ? new URL(url).href : '';
  return /^https?:/.test(href) && href.length <= 1000 ? href : undefined;
}

function linked({ text, url }: Link): string {
  const href = webAddress(url)?.replaceAll('|', '%7C');
  return href ? `<${escaped(href, 2000)}|${oneLine(text, 300)}>` : oneLine(text, 300);
}

/** The text is sent verbatim, since otherwise Slack would make mentions of a bare `@here` or `#channel`. */
const markup = (text: string): MrkdwnElement => ({ type: 'mrkdwn', text, verbatim: true });

/** The lines are plain text, so that no `*` or backtick in them is taken as formatting. */
function blocksOf({ label, links, lines }: NoticeRow): KnownBlock[] {
  const parts = [`*${oneLine(label, 100)}*`, ...links.map(linked)].join(' · ');
  // Addresses that are too long for one block are left out.
  const heading = parts.length <= 3000 ? parts : oneLine([label, ...links.map(({ text }) => text)].join(' · '), 1000);
  const text = lines.map((line) => oneLine(line, 300)).join('\n');
  return [
    { type: 'section', text: markup(heading) },
    { type: 'context', elements: [{ type: 'plain_text', text }] },
  ];
}

/** A row takes two of the 50 blocks that Slack allows. */
export const MOST_ROWS = 20;

/** Slack also refuses blocks that are too long in all, at a length that it does not state. */
const LONGEST_ROWS = 9000;

/** The first rows, as many as one message can hold. */
export function rowsThatFit(rows: NoticeRow[]): NoticeRow[] {
  let length = 0;
  return rows.slice(0, MOST_ROWS).filter((row) => (length += JSON.stringify(blocksOf(row)).length) <= LONGEST_ROWS);
}

/** `folded` is the number of similar notices that the message stands for. */
export function slackMessage(notice: Notice, folded = 1): { text: string; blocks: KnownBlock[] } {
  const { emoji, subject, rows = [], body, code, facts = [], link, avatar } = notice;
  const headline = oneLine(notice.headline, 300);
  const others = folded > 1 ? ` and ${folded - 1} more` : '';
  const picture = avatar && webAddress(avatar.url);
  const top = [`:${emoji}: *${headline}*`, subject && linked(subject) + others].filter(Boolean).join('\n');
  // A zero-width space after each backtick keeps the text from closing its own block.
  const fenced = code?.trim() && `\`\`\`${escaped(code.replaceAll('`', '`\u200b'), 2900)}\`\`\``;
  const paragraphs = [body?.trim() && escaped(body, 2900), fenced].flatMap((text) => text || []);
  const smallPrint = facts.flatMap(([label, value]) => (value ? `${label} *${oneLine(value, 200)}*` : []));
  return {
    text: subject ? `${headline}: ${oneLine(subject.text, 300)}${others}` : headline,
    blocks: [
      {
        type: 'section',
        text: markup(top),
        ...(picture && {
          accessory: { type: 'image', image_url: picture, alt_text: oneLine(avatar.alt, 200) || 'agent' },
        }),
      },
      ...rows.flatMap(blocksOf),
      ...paragraphs.map((text) => ({ type: 'section' as const, text: markup(text) })),
      { type: 'context', elements: [...smallPrint, linked(link)].map(markup) },
    ],
  };
}
