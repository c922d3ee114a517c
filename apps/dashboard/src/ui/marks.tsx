import { useMemo } from 'react';
import { useSearchParams } from 'react-router';

/** The parameter by which a search hit tells its screen which words to mark. */
export const MARK_PARAMETER = 'mark';

/** The words that the page's address asks to have marked, in lower case. */
export function useSoughtWords(): readonly string[] {
  const words = useSearchParams()[0].get(MARK_PARAMETER);
  return useMemo(() => words?.toLowerCase().split(' ') ?? [], [words]);
}

/** Splits a text into the words that are to be marked, and what lies between them. Words end where the search ends them. */
export function splitAtMarks(text: string, marks: readonly string[]): { text: string; isMatch: boolean }[] {
  const parts = [];
  let from = 0;
  for (const { 0: word, index } of marks.length ? text.matchAll(/[\p{L}\p{N}\p{M}]+/gu) : []) {
    if (!marks.includes(word.toLowerCase())) continue;
    parts.push({ text: text.slice(from, index), isMatch: false }, { text: word, isMatch: true });
    from = index + word.length;
  }
  return [...parts, { text: text.slice(from), isMatch: false }];
}

export function Marked({ children, marks = [] }: { children: string; marks: readonly string[] | undefined }) {
  return splitAtMarks(children, marks).map(({ text, isMatch }, index) =>
    isMatch ? <mark key={index}>{text}</mark> : text,
  );
}

/** Scrolls to the rarest marked word in the element, since a common one says little about the place. Without marks, to the element. */
export function bringMarkIntoView(element: HTMLElement | null): void {
  const byWord = new Map<string, HTMLElement[]>();
  for (const mark of element?.querySelectorAll('mark') ?? []) {
    const word = mark.textContent.toLowerCase();
    if (!byWord.get(word)?.push(mark)) byWord.set(word, [mark]);
  }
  const [rarest] = [...byWord.values()].sort((a, b) => a.length - b.length);
  (rarest?.[0] ?? element)?.scrollIntoView({ block: 'center' });
}
