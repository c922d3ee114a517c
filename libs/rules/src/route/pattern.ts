import { RE2JS } from 're2js';
import type { Path, Problem } from '../problems.js';
import { messageOf } from '../text.js';

export interface Pattern {
  test(text: string): boolean;
}

/** An escape, a character class, the opening of a lookaround, or a dot. */
const TOKEN = /\\k<|\\[^]|\[(?:[^\\\]]|\\[^])*\]|\(\?<?[=!]|\./g;

const NEEDS_BACKTRACKING = /^(?:\(|\\[1-9]|\\k<)/;

/** The characters of JavaScript's `\s` and `\S`. RE2's own versions cover only ASCII. */
const SPACE_CLASSES: Record<string, string> = {
  '\\s': '\t-\r \u00A0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF',
  '\\S':
    '\\x00-\\x08\\x0E-\\x1F!-\u009F\u00A1-\u167F\u1681-\u1FFF\u200B-\u2027\u202A-\u202E\u2030-\u205E\u2060-\u2FFF\u3001-\uFEFE\uFF00-\u{10FFFF}',
};

/** GitHub's text often has CRLF, so it matters that the dot stops at a CR, as it does in JavaScript. */
const SAME_MEANING: Record<string, string> = { '.': '[^\\n\\r\u2028\u2029]', '[^]': '[\\d\\D]', '[]': '[^\\d\\D]' };

function translate(token: string): string {
  if (NEEDS_BACKTRACKING.test(token)) throw new Error('lookaround and backreferences cannot run in linear time');
  if (token in SPACE_CLASSES) return `[${SPACE_CLASSES[token]}]`;
  return SAME_MEANING[token] ?? token.replace(/\\[^]/g, (escape) => SPACE_CLASSES[escape] ?? escape);
}

/**
 * JavaScript's syntax on an engine that never backtracks, since a stranger writes the text.
 * Throws for a pattern that JavaScript refuses, or that needs backtracking.
 */
export function compilePattern(source: string): Pattern {
  new RegExp(source);
  return RE2JS.compile(RE2JS.translateRegExp(source.replace(TOKEN, translate)));
}

export function* unusablePattern(source: string, path: Path): Generator<Problem> {
  try {
    compilePattern(source);
  } catch (error) {
    yield { path, message: `is not a usable pattern: ${messageOf(error)}` };
  }
}
