import { truncate } from '../text.js';
import { lastTagIn, linesOf, type Line } from './tags.js';

const MOST_LINES = 10;

/** Leaves room for our own words under GitHub's limit of 65,536 characters a comment. */
const LONGEST_SUMMARY = 60_000;

/** A line that starts with a signed number or a command's option counts as prose, although it looks like a diff. */
const DIFF_OR_SHELL = /^(?:```|~~~|diff --git |@@ |(?!--[a-z])[+-][^\s\d]|\$ )/;
const KEYWORD = /^(?:import|export|const|function|class)\b/;

/** These keywords are English words too, so the rest of the line must look like code. */
const SYNTAX = /[;{(]$|^\w+ [\w.]*\w:?$|^\w+ [{*'"]|^(?:\w+ ){1,4}\w+(?: ?=|\(|: \S+ =)| from ['"]|^import \S+ as \w+$/;

function isCode(text: string): boolean {
  const line = text.trim();
  return DIFF_OR_SHELL.test(line) || (KEYWORD.test(line) && SYNTAX.test(line));
}

/** The text of the tag at that index, with the prose that follows it. */
export function taggedText(lines: Line[], start: number): string {
  const [first, ...rest] = lines.slice(start, start + MOST_LINES);
  if (!first) return '';
  const end = rest.findIndex(({ text, isTagged }) => isTagged || isCode(text));
  const prose = (end < 0 ? rest : rest.slice(0, end)).map(({ text }) => text);
  return [first.text, ...prose.map((text) => (first.isQuoted ? text.replace(/^\s*> ?/, '') : text))].join('\n').trim();
}

export function summaryOf(lines: Line[]): string {
  const start = lastTagIn(lines);
  const summary =
    (start >= 0 && taggedText(lines, start)) ||
    lines
      .filter(({ text, isTagged }) => text.trim() && !isTagged && !isCode(text))
      .slice(-MOST_LINES)
      .map(({ text }) => text)
      .join('\n')
      .trim();
  return truncate(summary, LONGEST_SUMMARY);
}

/** What the agent said after its last summary tag, or else the end of its prose. Null when it said nothing. */
export const extractSummary = (output: string): string | null => summaryOf(linesOf(output)) || null;

/** A run's whole answer, for people. A long one keeps its end, where agents conclude. */
export function answerIn(
  run: { id: string; output: string | null; question?: string | null },
  longest: number,
): string {
  const { id, output, question } = run;
  const said = linesOf(output ?? '')
    .map(({ text }) => text)
    .join('\n')
    .trim();
  // A question that was asked with the tool is not in the output.
  const answer = question && !said.includes(question) ? `${said}\n\n${question}`.trim() : said;
  if (answer.length <= longest) return answer;
  return `(The start of the answer is in run ${id}.)\n\n…${answer.slice(-longest).toWellFormed()}`;
}
