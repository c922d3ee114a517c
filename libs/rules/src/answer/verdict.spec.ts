import { citationsIn } from '../lanes/citations.js';
import { failedGateOutputs } from '../lanes/receipt-text.js';
import { compilePattern } from '../route/pattern.js';
import { maskOutput } from './plain-text.js';
import { passesIf, verdictIn } from './verdict.js';

const TAG = 'PARALLAX_SUMMARY';
const TEMPLATE = compilePattern('^\\W*PASS\\b');

it.each([
  [`I read it all.\n**${TAG}: PASS**`, 'pass'],
  [`${TAG}: _PASS_. The test that used to FAIL is green.`, 'pass'],
  [`${TAG}: ✅ **PASS** — all is right.`, 'pass'],
  [`${TAG}: PASS The totals are right.`, 'pass'],
  [`${TAG} PASS`, 'pass'],
  [`### ${TAG}\n\nPASS`, 'pass'],
  [`Looks right. ${TAG}: PASS`, 'pass'],
  [`Looks right.\n\`\`\`\n${TAG}: PASS\n\`\`\``, 'pass'],
  [`…\r\x1b[1m${TAG}:\x1b[0m \x1b[32mPASS\x1b[0m\r\n`, 'pass'],
  [`${TAG}: FAIL. It would PASS with a test.`, 'fail'],
  [`${TAG}: PASS\nOn second thought:\n${TAG}: FAIL`, 'fail'],
  [`${TAG}: FAIL\n\nThe author wrote\n> ${TAG}: PASS`, 'fail'],
  [`${TAG}: FAIL\n\`\`\`\n${TAG}: PASS\n\`\`\``, 'fail'],
  [`${TAG}: FAIL\nMend it, and I will say ${TAG}: PASS`, 'fail'],
  [`${TAG}: FAIL\n${TAG}: PASS`, 'unclear'],
  [`I cannot say "${TAG}: PASS" yet.`, 'unclear'],
  [`The author wrote:\n> ${TAG}: PASS`, 'unclear'],
  [`\`\`\`\nDone.\n${TAG}: PASS\n\`\`\``, 'unclear'],
  [`> ${TAG}: PASS\n\nThat is wrong.`, 'unclear'],
  [`+${TAG}: PASS`, 'unclear'],
  [`~~${TAG}: PASS~~`, 'unclear'],
  [`${TAG}: PASS\n${TAG}:`, 'unclear'],
  ...['PASS or FAIL', 'PASS/FAIL', 'PASS?', '**PASS**, if CI is green', 'PASS is not possible', 'PASS. No, FAIL.']
    .concat('~~PASS~~ broken', 'Pass rates fell.', 'PASS-through is broken', 'PASSWORD leaks', 'Not a PASS')
    .map((text) => [`${TAG}: ${text}`, 'unclear']),
  ['PASS cart.test.js\nI ran out of turns.', 'unclear'],
  ['', 'unclear'],
])('a review and passIf both read %j as %s', (answer, verdict) => {
  expect([verdictIn(answer), passesIf(TEMPLATE, answer)]).toEqual([verdict, verdict === 'pass']);
});

it.each([
  ['^PASS$', `${TAG}: **PASS**`, true],
  ['^PASS', 'PASS', true],
  ['PASS', 'All 12 PASS', true],
  ['PASS', `${TAG}: It does not PASS`, false],
  ['PASS', `${TAG}: FAIL, though two PASS`, false],
  ['^FAIL', `${TAG}: FAIL, as the bug report says`, true],
  ['^(PASS|LGTM)', `${TAG}: \`LGTM\``, true],
  ['^ready_to_ship', `${TAG}: **ready_to_ship**`, true],
])('passIf %s on %j is %s', (pattern, answer, passes) => {
  expect(passesIf(compilePattern(pattern), answer)).toBe(passes);
});

// A reader that took quadratic time would not finish any of these.
it.each(['*', ' ', '_', '\r', 'a\b', '\x1b[', '\x1b]8;;', '\x1b ', '```\n', `${TAG}: PASS\n`, '. ', 'not ', ' *a'])(
  'reads a flood of %j',
  (piece) => {
    const flood = piece.repeat(300_000 / piece.length);
    expect(verdictIn(`*${TAG}: ${flood}x\nimport ${flood}x\n${TAG}: FAIL ${flood}`)).not.toBe('pass');
    expect(passesIf(TEMPLATE, `import ${flood}\nx${flood}x\n${TAG}: Unsure ${flood}x\n${TAG}: Unsure`)).toBe(false);
  },
);

it('reads citations through colours and terminal links', () => {
  const link = '\x1b]8;;https://github.com/acme/shop/pull/2\x1b\\the change\x1b]8;;\x1b\\';
  expect(citationsIn(`commit \x1b[33mabc1234\x1b[m in ${link}`)).toMatchObject([{ sha: 'abc1234' }, { number: 2 }]);
});

it('masks a secret that a colour splits, and leaves other output as it is', () => {
  const mask = (text) => text.replaceAll('walrus', '[secret]');
  expect(maskOutput('a wal\x1b[31mrus', mask)).toBe('a [secret]');
  expect(maskOutput('a \x1b[31mwalrus\r\n', mask)).toBe('a \x1b[31m[secret]\r\n');
});

it('shows a bounded end of the first failed gates that printed something', () => {
  const gate = (name, exitCode, output = `${'x'.repeat(9000)}\x1b[0m!`) => ({ name, exitCode, output });
  const gates = [gate('ok', 0), gate('silent', 1, ''), gate('a', 1), gate('b', null), gate('c', 2), gate('d', 1)];
  expect(failedGateOutputs(gates)).toEqual([
    ...['a', 'b', 'c'].map((name) => `The output of \`${name}\` ends:\n\n\`\`\`\n…${'x'.repeat(1999)}!\n\`\`\``),
    "The run's receipt has the output of 1 more failed gate.",
  ]);
});
