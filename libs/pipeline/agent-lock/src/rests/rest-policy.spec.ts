import { isQuotaError, restSecondsAfter, restSecondsAtLimit } from './rest-policy.js';

it.each([
  ['Hermes failed the run: Error code: 429 - You exceeded your current quota, please check your plan', true],
  ['{"type": "insufficient_quota"}', true],
  ['Your credit balance is too low to access the API.', true],
  ['This request requires more credits, or fewer max_tokens.', true],
  ['Insufficient Balance', true],
  ['Out of credit', true],
  ['HTTP 402', true],
  ['FAIL shows the usage limit banner', false],
  ['Quota exceeded for this project', true],
  ['write: Disk quota exceeded', false],
  ['Error code: 429 - Rate limit reached, try again in 2s', false],
  ['TypeError in src/quota.ts, line 402', false],
  ['No credentials were found', false],
  [null, false],
])('%s is a quota error: %s', (error, expected) => expect(isQuotaError(error)).toBe(expected));

it.each([
  { name: 'two failures are no reason to rest', failures: 2, expected: undefined },
  { name: 'the third rests a minute', failures: 3, expected: 60 },
  { name: 'a failed try doubles the rest', failures: 4, restSeconds: 60, expected: 120 },
  { name: 'no rest is longer than an hour', failures: 9, restSeconds: 1920, expected: 3600 },
  { name: 'a quota error rests at once, and longer', failures: 1, isQuota: true, expected: 900 },
  { name: 'any failed try after a quota error doubles it', failures: 2, restSeconds: 900, expected: 1800 },
  { name: 'a failure in mid-rest adds nothing', failures: 4, restSeconds: 60, isResting: true, expected: undefined },
  {
    name: 'a quota error lengthens a short rest',
    failures: 4,
    restSeconds: 60,
    isResting: true,
    isQuota: true,
    expected: 900,
  },
])('$name', ({ failures, restSeconds = 0, isResting = false, isQuota = false, expected }) => {
  expect(restSecondsAfter({ failures, restSeconds, isResting }, isQuota)).toBe(expected);
});

it.each([
  ['until the time given', 1, 14_400, 14_400],
  ['a whole week', 1, 604_800, 604_800],
  ['at most eight days', 1, 2_592_000, 691_200],
  ['15 minutes when no time is given', 1, undefined, 900],
  ['twice as long the next time', 2, undefined, 1800],
  ['at most an hour when no time is given', 200, undefined, 3600],
  ['a minute when the time has passed', 1, -20, 60],
  ['longer than a provider that keeps saying two seconds', 8, 2, 128],
])('at a usage limit, rests %s', (_, nth, secondsLeft, expected) =>
  expect(restSecondsAtLimit(nth, secondsLeft)).toBe(expected),
);
