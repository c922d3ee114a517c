import { RE2JS } from 're2js';

export interface Pattern {
  test(text: string): boolean;
}

/**
 * JavaScript syntax on an engine that never backtracks, since a stranger writes the text.
 * Throws for a pattern that JavaScript refuses, or that needs backtracking.
 */
export function compilePattern(source: string): Pattern {
  new RegExp(source);
  if (/^(?:[^\\[]|\\[^]|\[(?:[^\\\]]|\\[^])*\])*?(?:\(\?<?[=!]|\\[1-9]|\\k<)/.test(source)) {
    throw new Error('lookaround and backreferences cannot run in linear time');
  }
  return RE2JS.compile(RE2JS.translateRegExp(source));
}
