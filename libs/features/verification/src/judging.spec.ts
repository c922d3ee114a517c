import { judgeTestClaim } from './claim-lookup.js';
import { judgeChecks } from './pull-checks.js';

const PULL = { url: 'https://github.com/acme/shop/pull/1', headSha: 'a'.repeat(40) };
const passedAgo = (seconds) => [
  { name: 'cla', status: 'passed', detail: '', startedAt: new Date(Date.now() - seconds * 1000) },
];

it.each([
  {
    name: 'waits behind a check that passed at once',
    checks: passedAgo(1),
    waitedMs: 0,
    judged: { isForChecks: true },
  },
  { name: 'takes it once nothing more has come', checks: passedAgo(-600), waitedMs: 30_000, judged: { passed: true } },
  { name: 'takes older checks at once', checks: passedAgo(60), waitedMs: 0, judged: { passed: true } },
  { name: 'waits for CI to announce itself', checks: [], waitedMs: 59_000, judged: { isForChecks: true } },
  { name: 'fails for good when none does', checks: [], waitedMs: 60_000, judged: { passed: false, isFinal: true } },
])('$name', ({ checks, waitedMs, judged }) =>
  expect(judgeChecks({ checks, unreadable: [] }, PULL, { waitedMs, limitMs: 1_800_000 }, true)).toMatchObject(judged),
);

const refused = { unreadable: ['No Actions.'] };
const unchecked = (words) => ({ unchecked: expect.stringContaining(words) });
const one = (status) => [{ ...passedAgo(60)[0], status }];

it.each([
  ['nothing can be read', { ...refused, checks: [] }, 0, unchecked('No Actions.')],
  ['what can be read passes', { ...refused, checks: one('passed') }, 0, unchecked('No Actions.')],
  ['what can be read fails', { ...refused, checks: one('failed') }, 0, { passed: false }],
  ['an unseen check may still pass', { checks: one('passed'), others: 'not-passing' }, 0, { isForChecks: true }],
  [
    'an unseen check never passes',
    { checks: one('passed'), others: 'not-passing' },
    90_000,
    unchecked('has not passed'),
  ],
  ['the merge state is not ready', { checks: one('passed'), others: 'computing' }, 0, { isForChecks: true }],
  ['it never is', { checks: one('passed'), others: 'computing' }, 30_000, { passed: true }],
  ['none has appeared in time', { checks: [] }, 60_000, unchecked('No check was reported')],
  ['none is seen, and there may be others', { checks: [], others: 'unknown' }, 90_000, unchecked('None was found')],
])('judges checks under auto when %s', (_, read, waitedMs, judged) =>
  expect(judgeChecks({ unreadable: [], ...read }, PULL, { waitedMs, limitMs: 90_000 }, false)).toMatchObject(judged),
);

it('does not take a lint gate for the tests', () => {
  const findings = { gates: [{ name: 'lint', command: 'eslint .', exitCode: 0 }] };
  expect(judgeTestClaim('tests pass', findings, undefined).verdict).toBe('unchecked');
  expect(judgeTestClaim('tests pass', findings, { passed: false }).verdict).toBe('refuted');
});
