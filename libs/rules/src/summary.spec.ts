import { extractSummary } from './summary.js';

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
