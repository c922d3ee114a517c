import { summaryOf, taggedText } from './summary.js';
import { isFence, lastTagIn, linesOf, type Line } from './tags.js';

export type AnswerVerdict = 'pass' | 'fail' | 'unclear';

const WORD = /^(?:verdict: ?)?(?:(?<pass>pass(?:ed)?)|fail(?:ed)?)(?![\p{L}\d])/iu;
const ENDS_CLAUSE = /^ ?(?:$|[^\p{L}\d ])/u;
const CONDITION =
  /^[ ,:;(–—-]{0,5}(?:[?/|]|(?:but )?(?:or|if|unless|once|when|only (?:if|when|once|after)|provided|assuming|pending|subject to)\b)|^ (?:is|was|would|cannot|can't|not|withheld)\b|^-[a-z]|^: ?(?:no|false)[.!]?$/im;

/** Finds a FAIL after a PASS. It skips phrases such as "the test that used to FAIL". */
const SECOND_VERDICT = /(?<!(?:\bto|\bno longer|\bpreviously|\b0) )\bFAIL(?:ED)?\b/;
const DENIAL = /(?:\b(?:not|no|never|cannot)|n['’]t)(?: \w{1,20}){0,2} pass\b/i;

/** Removes emphasis and whatever precedes the first word. Struck-out text keeps its marks, since it is withdrawn. */
const withoutEmphasis = (text: string) =>
  text.replace(/[*`]|(?<![\p{L}\d_])_{1,3}|_{1,3}(?![\p{L}\d_])/gu, '').replace(/^[^\p{L}\d~]+/u, '');

/** Undefined when the text does not begin with a verdict's word. */
function verdictOf(summary: string, isTagged: boolean): AnswerVerdict | undefined {
  const text = withoutEmphasis(summary);
  const word = WORD.exec(text.replace(/^~+/, ''));
  if (!word) return undefined;
  if (!word.groups?.pass) return 'fail';
  const rest = text.slice(word[0].length);
  // "Pass rates fell" is prose, and "PASS cart.test.js" without a tag is a test runner's line.
  const isVerdict = ENDS_CLAUSE.test(rest) || (isTagged && word.groups.pass.startsWith('PASS'));
  const isAmbiguous = text.startsWith('~') || CONDITION.test(rest.split('\n', 1).join('')) || SECOND_VERDICT.test(rest);
  return isVerdict && !isAmbiguous ? 'pass' : 'unclear';
}

/**
 * Whether a quoted tag may be someone else's words. Models also put their own last line in a block. Such a block holds
 * nothing else, ends the answer, and follows no line that introduces it.
 */
export function mayBeSomeoneElses(lines: Line[], tag: number): boolean {
  if (!lines[tag]?.isQuoted) return false;
  const isProse = ({ text }: Line) => !!text.trim() && !isFence(text);
  const before = lines.slice(0, tag).findLast(isProse);
  return (
    lines.slice(tag + 1).some(isProse) ||
    !!before?.isQuoted ||
    withoutEmphasis(before?.text ?? '')
      .trimEnd()
      .endsWith(':')
  );
}

function verdictAmong(lines: Line[]): AnswerVerdict | undefined {
  const tag = lastTagIn(lines);
  if (tag < 0) return verdictOf(summaryOf(lines), false);
  const verdict = verdictOf(taggedText(lines, tag), true);
  if (verdict === 'fail') return verdict;
  const isContradicted = lines.some(
    ({ isTagged, isQuoted }, index) => isTagged && !isQuoted && verdictOf(taggedText(lines, index), true) === 'fail',
  );
  return isContradicted || mayBeSomeoneElses(lines, tag) || !taggedText(lines, tag) ? 'unclear' : verdict;
}

/** A reviewer's verdict, which must follow a summary tag. */
export function verdictIn(output: string): AnswerVerdict {
  const lines = linesOf(output);
  return (lastTagIn(lines) >= 0 && verdictAmong(lines)) || 'unclear';
}

/** Whether the summary matches, with or without its emphasis. An unclear verdict fails a pattern that asks for PASS. */
export function passesIf(pattern: { test(text: string): boolean }, output: string): boolean {
  const lines = linesOf(output);
  const summary = summaryOf(lines);
  const bare = withoutEmphasis(summary);
  if (!pattern.test(summary) && !pattern.test(bare)) return false;
  if (!pattern.test('PASS') || pattern.test('FAIL')) return true;
  const verdict = verdictAmong(lines);
  return verdict ? verdict === 'pass' : !SECOND_VERDICT.test(bare) && !DENIAL.test(bare);
}
