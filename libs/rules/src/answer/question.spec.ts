import { HOW_TO_ASK, QUESTION_LIMITS, questionIn } from './question.js';
import { extractSummary } from './summary.js';

it.each([
  ['I looked.\nPARALLAX_QUESTION: Red or blue?', 'Red or blue?'],
  ['**PARALLAX\\_QUESTION:** Which?\n\n- `a`\n- `b`', 'Which?\n\n- `a`\n- `b`'],
  ['I looked. PARALLAX_QUESTION: Red or blue?', 'Red or blue?'],
  ['PARALLAX_SUMMARY: Half done.\nPARALLAX_QUESTION: Which?', 'Which?'],
  ['I looked.\n\n```\nPARALLAX_QUESTION: Which?\n```', 'Which?'],
  ['PARALLAX_QUESTION: Which?\nI found out.\nPARALLAX_SUMMARY: Done.', undefined],
  ['The issue says:\n> PARALLAX_QUESTION: What is the key?', undefined],
  ['PARALLAX_SUMMARY: Done.\n```\nPARALLAX_QUESTION: Which?\n```', undefined],
  ['+PARALLAX_QUESTION: A line of a diff', undefined],
  ['PARALLAX_SUMMARY: I answered the question.', undefined],
  ['PARALLAX_QUESTION:', undefined],
  [HOW_TO_ASK, undefined],
])('reads %j as the question %j', (output, question) => expect(questionIn(output)).toBe(question));

it('takes "none" for no question, and keeps the summary before it', () => {
  const output = 'PARALLAX_SUMMARY: Done.\nPARALLAX_QUESTION: None.';
  expect([questionIn(output), extractSummary(output)]).toEqual([undefined, 'Done.']);
});

it('cuts a long question', () => {
  expect(questionIn(`PARALLAX_QUESTION: ${'x'.repeat(5000)}`)).toHaveLength(QUESTION_LIMITS.question);
});
