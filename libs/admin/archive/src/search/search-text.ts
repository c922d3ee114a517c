import type { SnippetPartDto } from './search.dto.js';

const WORD = /[\p{L}\p{N}\p{M}]+/gu;

export const wordsIn = (text: string) => [...text.matchAll(WORD)];

export interface Terms {
  /** The query for `websearch_to_tsquery`, once `search_plain` has turned its punctuation into spaces. */
  wanted: string;
  /** Phrases, none of which may occur. */
  unwanted: string[];
}

/** Each term becomes a phrase, so `src/app.ts` finds those words in that order. No text is a syntax error. */
export function parseTerms(typed: string): Terms {
  const terms = (typed.replace(/[“”]/g, '"').match(/-?"[^"]*"?|[^\s"]+/g) ?? []).filter((term) => wordsIn(term).length);
  const isUnwanted = (term: string) => /^-[^-]/.test(term);
  const wanted = terms.filter((term) => !isUnwanted(term));
  // If there are only exclusions, such as `-rf`, they are searched for instead.
  const sought = wanted.length ? wanted : terms;
  const isOr = (term: string, index: number) => term === 'OR' && index > 0 && index < sought.length - 1;
  return {
    wanted: sought.map((term, index) => (isOr(term, index) ? term : `"${term.replaceAll('"', '')}"`)).join(' '),
    unwanted: wanted.length ? terms.filter(isUnwanted) : [],
  };
}

const LENGTH = 200;
const LEAD = 50;

/** One line of `text`, from where the most different matches are close together. `matching` is in lower case. */
export function snippetOf(text: string, matching: ReadonlySet<string>): SnippetPartDto[] {
  const line = text.replace(/\s+/g, ' ').trim();
  const matches = wordsIn(line)
    .map(({ 0: word, index }) => ({ word: word.toLowerCase(), start: index, end: index + word.length }))
    .filter(({ word }) => matching.has(word));

  let best = { start: 0, variety: 0 };
  matches.forEach(({ start }, index) => {
    const near = matches.slice(index, index + 10).filter(({ end }) => end <= start + LENGTH - LEAD);
    const variety = new Set(near.map(({ word }) => word)).size;
    if (variety > best.variety) best = { start, variety };
  });
  const earliest = Math.max(0, Math.min(best.start - LEAD, line.length - LENGTH));
  const from = earliest && Math.min(line.indexOf(' ', earliest) + 1 || earliest, best.start);
  const to = Math.min(line.length, from + LENGTH);

  const parts: SnippetPartDto[] = [];
  const add = (part: string, isMatch: boolean) => part && parts.push({ text: part.toWellFormed(), isMatch });
  let [at, opening] = [from, from ? '…' : ''];
  for (const { start, end } of matches.filter(({ start }) => start >= from && start < to)) {
    add(opening + line.slice(at, start), false);
    [at, opening] = [Math.min(end, to), ''];
    add(line.slice(start, at), true);
  }
  add(opening + line.slice(at, to) + (to < line.length ? '…' : ''), false);
  return parts;
}
