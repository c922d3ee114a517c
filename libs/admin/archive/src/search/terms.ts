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
