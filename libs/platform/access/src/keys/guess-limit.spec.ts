import { Logger } from '@nestjs/common';
import { GuessLimit, isGuessable, MOST_FAILURES } from './guess-limit.js';

const STRONG = `prx_usr_${'0123456789abcdef'.repeat(3)}`;
const WEAK = 'letmein-letmein-1';

Logger.overrideLogger(false);

function exhausted(address, before = (_limit) => undefined) {
  const limit = new GuessLimit({ countUnknownKey() {} });
  before(limit);
  for (let tries = 0; tries < MOST_FAILURES; tries++) limit.admit({ address, key: 'guess', keyId: undefined }, 0);
  /** The seconds to wait, or 0 when admitted. */
  return (attempt, now = 1500) => {
    try {
      limit.admit({ address, key: 'guess', keyId: undefined, ...attempt }, now);
      return 0;
    } catch (error) {
      return error.retryAfterSeconds;
    }
  };
}

it.each([
  [STRONG, false],
  ['Zm9vYmFyIGJheiBxdXV4IGNvcmdlIGdyYXVsdA==', false],
  [WEAK, true],
  [`prx_usr_${'0'.repeat(48)}`, true],
  ['prx_usr_0123456789abcdef01234567', true],
])('judges %s guessable: %s', (key, expected) => expect(isGuessable(key)).toBe(expected));

it('refuses further guesses until the minute is over, from that address only', () => {
  const wait = exhausted('192.0.2.1');
  expect([wait({}), wait({ address: '192.0.2.2' }), wait({}, 59_999), wait({}, 60_000)]).toEqual([59, 0, 1, 0]);
});

it('counts an IPv6 network as one address', () => {
  const wait = exhausted('2001:db8:0:1::1');
  expect([wait({ address: '2001:DB8::1:f:f:f:f' }), wait({ address: '2001:db8:0:2::1' })]).toEqual([59, 0]);
});

it('answers a right guess of a weak key as it does a wrong one, unless the key has worked there before', () => {
  const weak = { key: WEAK, keyId: 'key_1' };
  expect(exhausted('192.0.2.1')({ key: STRONG, keyId: 'key_2' })).toBe(0);
  expect(exhausted('192.0.2.1', (limit) => limit.admit({ ...weak, address: '192.0.2.9' }, 0))(weak)).toBe(59);
  expect(exhausted('192.0.2.1', (limit) => limit.admit({ ...weak, address: '192.0.2.1' }, 0))(weak)).toBe(0);
});
