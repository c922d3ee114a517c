import { answerIn, extractSummary } from './summary.js';

const numbered = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `line ${from + index}`).join('\n');

it.each([
  { name: 'takes the last tag', output: 'PARALLAX_SUMMARY: one\ntext\nPARALLAX_SUMMARY: two', summary: 'two' },
  { name: 'allows any case, spaces and CRLF', output: '  parallax_summary : one\r\ntwo\r\n', summary: 'one\ntwo' },
  { name: 'ignores a tag in mid-line', output: 'Say PARALLAX_SUMMARY: x', summary: 'Say PARALLAX_SUMMARY: x' },
  { name: 'stops after ten lines', output: `PARALLAX_SUMMARY: ${numbered(1, 12)}`, summary: numbered(1, 10) },
  {
    name: 'keeps a bullet',
    output: 'PARALLAX_SUMMARY: Did:\n- one\nimportant too',
    summary: 'Did:\n- one\nimportant too',
  },
  {
    name: 'falls back to the last ten lines of prose',
    output: `${numbered(1, 12)}\n\n+added`,
    summary: numbered(3, 12),
  },
  { name: 'falls back when the tag is empty', output: 'All good.\nPARALLAX_SUMMARY:', summary: 'All good.' },
  { name: 'is null when nothing was said', output: '\n```\n', summary: null },
])('$name', ({ output, summary }) => {
  expect(extractSummary(output)).toBe(summary);
});

it.each([
  '```js',
  'diff --git a b',
  '@@ -1 +1 @@',
  '+++ b',
  '--- a',
  '+x',
  '-x',
  '$ ls',
  'import x',
  'const x',
  'class X',
])('ends at the noise line %s', (line) =>
  expect(extractSummary(`PARALLAX_SUMMARY: Done.\n${line}\nmore`)).toBe('Done.'),
);

it.each([
  'I looked.\nI mended.\n**PARALLAX_SUMMARY:** Fixed the total.',
  '**PARALLAX_SUMMARY**: Fixed the total.',
  '**PARALLAX_SUMMARY: Fixed the total.**',
  '__PARALLAX_SUMMARY:__ Fixed the total.',
  '***PARALLAX_SUMMARY:*** Fixed the total.',
  '**`PARALLAX_SUMMARY: Fixed the total.`**',
  '- ✅ PARALLAX\\_SUMMARY — Fixed the total.',
  '1. PARALLAX_SUMMARY：Fixed the total.',
  'Narration\n## PARALLAX_SUMMARY\n\nFixed the total.',
  'Narration\n> PARALLAX_SUMMARY: Fixed the total.',
  'Narration\n```text\nPARALLAX_SUMMARY: Fixed the total.\n```',
  'That is all. PARALLAX_SUMMARY: Fixed the total.',
  'PARALLAX_SUMMARY: Fixed the total.\n```\nPARALLAX_SUMMARY: An example.\n```',
  'PARALLAX_SUMMARY: Early.\n```\nPARALLAX_SUMMARY: Fixed the total.',
  '\x1b[32m✓ 12 passed\x1b[0m\n\x1b[1mPARALLAX_SUMMARY: Fixed the total.\x1b[0m',
  '\x1b]0;title\x07\x1b[38:5:1mPARALLAX_SUMMARY:\x1b(B\x1b[m Fixed the total.\x1b[?25h',
  'Thinking\rThinking.\rPARALLAX_SUMMARY: Fixed the total.',
  'Thinking\x1b[2K\x1b[1GPARALLAX_SUMMARY: Fixed the total.\r\r\n',
  '\uFEFFPARALLAX_SUMMARY: |\b/\bFixed the total.\r   \r',
  '10%\r\x1b[32mFixed the total.\x1b[0m',
])('finds the summary in %j', (output) => expect(extractSummary(output)).toBe('Fixed the total.'));

it.each([
  'Two things.\nimport of CSV files works again, and\nexport now keeps the header.',
  'Done.\nclass names are shorter\nfunction calls are cached.\n-5% memory\n--force works',
  '**Fixed** the `total`.',
])('keeps the prose %j', (prose) => {
  expect(extractSummary(`PARALLAX_SUMMARY: ${prose}`)).toBe(prose);
  expect(extractSummary(`**PARALLAX_SUMMARY: ${prose.replace(/$/m, '**')}`)).toBe(prose);
});

it.each(["import { a } from 'b'", "import a from 'b'", 'export const a = 1', 'function a(b) {', 'class A(B):'])(
  'ends at the code %s',
  (line) => expect(extractSummary(`PARALLAX_SUMMARY: Done.\n${line}`)).toBe('Done.'),
);

it('gives the whole answer without its tag and colours', () => {
  const output = '\x1b[1mPlan\x1b[0m\n\n    code\n**PARALLAX_SUMMARY:** Done.';
  expect(answerIn({ id: 'run', output }, 100)).toBe('Plan\n\n    code\nDone.');
});
