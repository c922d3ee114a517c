import { FailureStreak } from './failure-streak.js';

const error = new Error('Cannot read the title "Our secret plan"');

it('does not take one bad item for a broken handler', () => {
  const streak = new FailureStreak();
  for (let attempt = 0; attempt < 10; attempt++) streak.add('bad', error);
  expect(streak.cause).toBeUndefined();
});

it('reports a handler that fails on every item until one succeeds, without quoting the error', () => {
  const streak = new FailureStreak();
  for (const key of ['a', 'b', 'c']) streak.add(key, error);
  expect(streak.cause).toBe("the server's log has the cause.");
  streak.end();
  expect(streak.cause).toBeUndefined();
});
