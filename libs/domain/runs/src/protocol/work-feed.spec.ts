import { endingOnTick } from './work-feed.js';

it('ends long waits together, never late and at most a second early, and leaves short ones alone', () => {
  expect([7000, 7001, 7999, 8000].map((now) => now + endingOnTick(25_000, now))).toEqual([
    32_000, 32_000, 32_000, 33_000,
  ]);
  expect(endingOnTick(1100, 7500)).toBe(1100);
});
