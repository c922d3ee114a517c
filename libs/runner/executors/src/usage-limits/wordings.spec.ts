import { usageLimitIn } from './wordings.js';

/** A Saturday, and 07:00 in New York, which is the zone of the CLI in these cases. */
const NOW = Date.parse('2027-01-02T12:00:00Z');
const read = (text, now = NOW) => usageLimitIn(text, 'America/New_York', now);

it.each([
  ["You've hit your 5-hour limit · resets 9:56am (America/New_York)", '2027-01-02T14:56:00'],
  ["You've hit your session limit · resets 3pm (Asia/Kolkata)", '2027-01-03T09:30:00'],
  ["You've hit your limit · resets 12am (Europe/Berlin)", '2027-01-02T23:00:00'],
  ["You've hit your Opus limit · resets 12pm (America/Argentina/Buenos_Aires)", '2027-01-02T15:00:00'],
  ["You've hit your weekly limit · resets Mon 12:00am", '2027-01-04T05:00:00'],
  ["You've hit your weekly limit · resets Jan 7, 9am (UTC)", '2027-01-07T09:00:00'],
  ['Weekly limit reached ∙ resets Jan 7 at 9:30pm (Asia/Tokyo)', '2027-01-07T12:30:00'],
  ['5-hour limit reached ∙ resets 11am', '2027-01-02T16:00:00'],
  ['Session limit reached, resets tomorrow at 9am', '2027-01-03T14:00:00'],
  ["You're out of extra usage · resets 14:30 (UTC+2)", '2027-01-02T12:30:00'],
  ['Claude usage limit reached. Your limit will reset at 5pm PST.', '2027-01-03T01:00:00'],
  ['Claude AI usage limit reached|1798902000', '2027-01-02T15:00:00'],
  ['You’ve hit your usage limit. Upgrade to Pro, or try again at 9:56 AM.', '2027-01-02T14:56:00'],
  ['You’ve hit your usage limit. Try again at Jan 5th, 2027 8:57 PM.', '2027-01-06T01:57:00'],
  ["You've hit your usage limit. Try again in 4 days 2 hours 46 minutes.", '2027-01-06T14:46:00'],
  ['5 hour usage limit reached. It will reset in 1 hour and 5 minutes.', '2027-01-02T13:05:00'],
  ['API call failed after 3 retries: HTTP 429: Weekly usage limit reached. Resets in 4hr 5min.', '2027-01-02T16:05:00'],
  ['You have exhausted your capacity on this model. Your quota will reset after 3h2m10s.', '2027-01-02T15:02:10'],
  ["Error code: 429 - {'error': {'type': 'usage_limit_reached', 'resets_at': 1798902000}}", '2027-01-02T15:00:00'],
  ['{"type":"usage_limit_reached","resets_in_seconds":7200}', '2027-01-02T14:00:00'],
  ['Usage limit reached for 5 hour. Your limit will reset at 2027-01-02T21:00:00+08:00', '2027-01-02T13:00:00'],
  [
    'You have reached your specified API usage limits. You will regain access on 2027-02-01 at 00:00 UTC.',
    '2027-02-01T00:00:00',
  ],
  ['Rate limit reached for gpt-5. Please try again in 6m0s.', '2027-01-02T12:06:00'],
  ['Quota exceeded for requests per day. Please retry in 30s.', '2027-01-02T12:00:30'],
  // The minute has begun but the limit has not ended, which does not mean tomorrow.
  ['You’ve hit your usage limit. Try again at 6:59 AM.', '2027-01-02T11:59:00'],
])('%s ends at %s', (message, time) => expect(read(message)).toEqual({ message, resetsAt: `${time}.000Z` }));

it.each([
  ['summer time', '2027-03-13T20:00:00Z', 'resets 9am', '2027-03-14T13:00:00.000Z'],
  ['the new year', '2026-12-30T12:00:00Z', 'resets Jan 3, 9am (UTC)', '2027-01-03T09:00:00.000Z'],
])('counts across %s', (_, now, when, time) =>
  expect(read(`You've hit your limit · ${when}`, Date.parse(now)).resetsAt).toBe(time),
);

it.each([
  'The usage limit has been reached',
  "This request would exceed your account's rate limit. Please try again later.",
  "You've reached your Fable limit for this week.",
  "You've hit your monthly spend limit.",
  'Your org is out of usage',
  "You're out of extra usage",
  'Free usage exceeded, subscribe to Go',
  'exceeded retry limit, last status: 429 Too Many Requests',
  "You've hit your limit · resets 3pm (Mars/Olympus)",
  "You've hit your limit. Try again in 99999999999999999999 days.",
])('%s is a limit with no time', (message) => expect(read(message)).toEqual({ message, resetsAt: undefined }));

it.each([
  'Error code: 429 - You exceeded your current quota, please check your plan',
  'Your credit balance is too low to access the API.',
  'Error code: 429 - Request too large for gpt-5 on tokens per min. rate_limit_exceeded',
  "You've reached your context window limit.",
  'Iteration limit reached',
  'write: Disk quota exceeded',
  'Overloaded. Try again in 5 seconds.',
  'TypeError in src/usage.ts, line 429',
])('%s is no limit that a wait lifts', (message) => expect(read(message)).toBeUndefined());
