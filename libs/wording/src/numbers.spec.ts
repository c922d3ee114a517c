import fc from 'fast-check';
import { describeProblem, problemSentence, readNumber } from '#wording';

it.each([
  ['5,000,000', 5_000_000],
  ['1,000', 1000],
  [' 5 000 000 ', 5_000_000],
  ['5\u202f000', 5000],
  ['1_000', 1000],
  ['1,234.5', 1234.5],
  ['0.125', 0.125],
  ['1.1250', 1.125],
  ['.5', 0.5],
  ['-3', -3],
])('reads %j as %d', (typed, value) => expect(readNumber(typed)).toEqual({ value }));

it.each([
  ['5M', 'has a letter or a symbol'],
  ['$5', 'has a letter or a symbol'],
  ['0x10', 'has a letter or a symbol'],
  ['5²', 'has a letter or a symbol'],
  ['1e6', 'has an exponent'],
  ['1.000', 'could mean two numbers. Write 1000 or 1.'],
  ['1.125', 'Write 1125 or 1.1250.'],
  ['1,5', 'has unclear separators'],
  ['0,500', 'has unclear separators'],
  ['5.000.000', 'has unclear separators'],
  ['1.000,50', 'has unclear separators'],
  ['1,000 000', 'has unclear separators'],
  ['5-6', 'has a sign'],
  ['Infinity', 'is not a number'],
  ['', 'is not a number'],
  ['9007199254740993', 'more than 15 digits'],
])('refuses %j, which %s', (typed, cause) =>
  expect(readNumber(typed)).toEqual({ problem: expect.stringContaining(cause) }),
);

it('reads back every amount that it prints', () => {
  const readsBack = (cents) =>
    void expect(readNumber((cents / 100).toLocaleString('en-US'))).toEqual({ value: cents / 100 });
  fc.assert(fc.property(fc.integer({ min: -1e12, max: 1e12 }), readsBack), { seed: 1 });
});

it("words a problem in its field's name and unit", () => {
  const minutes = { unit: 'minutes', scale: 60 };
  expect(problemSentence('“Time limit”', 'must be at most 1,728,000', minutes)).toBe(
    '“Time limit” must be at most 28,800 minutes.',
  );
  expect(problemSentence('It', 'must be at least 1', { unit: 'turns' })).toBe('It must be at least 1 turn.');
  expect(problemSentence('It', 'there is no such agent')).toBe('There is no such agent.');
  expect(describeProblem({ path: 'steps[1].onFail', message: 'is required' })).toBe('Step 2 › on fail is required.');
});
