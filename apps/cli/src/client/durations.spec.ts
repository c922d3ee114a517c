import { duration } from './durations.js';

it('gives a duration to the second, in its two largest units', () => {
  const lasting = (ms) => duration(new Date(0).toISOString(), new Date(ms).toISOString());
  const durations = [-5000, 0, 250, 59_999, 252_000, 3_725_000, 400 * 86_400_000].map(lasting);
  expect(durations).toEqual(['0s', '0s', '0s', '1m', '4m 12s', '1h 2m', '400d']);
});
