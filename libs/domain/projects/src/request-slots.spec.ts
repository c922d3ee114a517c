import { TrackerError } from '#sources/port';
import { RequestSlots, Sender, SLOTS } from './request-slots.js';

let slots, open, sent, isPushedBack;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'setTimeout', 'clearTimeout', 'performance'] });
  [slots, open, sent, isPushedBack] = [new RequestSlots(), new Set(), [], false];
});
afterEach(() => vi.useRealTimers());

/** A request that stays open until the test ends it. Resolves to its answer, or to its error. */
function ask(sender, name, isWrite = false) {
  const send = (signal) =>
    new Promise((resolve, reject) => {
      const end = (settle) => (value) => (open.delete(request), settle(value));
      const request = { name, answer: end(resolve), fail: end(reject) };
      signal.addEventListener('abort', () => request.fail(new TrackerError('transient', 'aborted')));
      open.add(request);
      sent.push(name);
    });
  return slots.run(sender, { isWrite, mustGoAlone: async () => isPushedBack, send }).catch((error) => error);
}

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);
const named = (name) => [...open].filter((request) => request.name === name);
const hang = (count) => Array.from({ length: count }, () => new Sender()).map((one) => (ask(one, 'hanging'), one));

it("sends no more than the bound, and gives up none of a project's slow reads for its own", async () => {
  const sender = new Sender();
  for (let count = 0; count < 100; count++) ask(sender, 'slow');
  await pass(10_000);
  expect([open.size, sent.length]).toEqual([SLOTS.answering, SLOTS.answering]);
  named('slow')[0].answer();
  await pass();
  expect([open.size, sent.length]).toEqual([SLOTS.answering, SLOTS.answering + 1]);
});

it('sends one at a time after a push back, even those that were already waiting', async () => {
  const sender = new Sender();
  for (let count = 0; count < SLOTS.answering + 5; count++) ask(sender, 'read');
  await pass();
  isPushedBack = true;
  for (let left = 5; left > 0; left--) {
    for (const request of [...open]) request.answer();
    await pass();
    expect(open.size).toBe(1);
  }
});

it('keeps the bound while 500 projects hang, and then has a slot for a healthy one at once', async () => {
  hang(500);
  for (let tick = 0; tick < 80; tick++) {
    await pass(250);
    expect(open.size).toBeLessThanOrEqual(SLOTS.answering + SLOTS.silent);
  }
  for (const request of [...open]) request.fail(new TrackerError('transient', 'no answer'));
  await pass();
  expect(open.size).toBe(SLOTS.silent);
  ask(new Sender(), 'healthy');
  await pass();
  expect(named('healthy')).toHaveLength(1);
});

it('sends a read that it gave up again, and never gives up a write', async () => {
  const read = ask(new Sender(), 'read');
  for (let count = 1; count < SLOTS.answering; count++) ask(new Sender(), 'write', true);
  ask(new Sender(), 'waiting');
  await pass(5000);
  expect(sent.filter((name) => name !== 'write').sort()).toEqual(['read', 'read', 'waiting']);
  expect(named('write')).toHaveLength(SLOTS.answering - 1);
  named('read')[0].answer('the answer');
  expect(await read).toBe('the answer');
});

it('lets one request of a silent project wait, refuses its others, and takes it back after one answer', async () => {
  const senders = hang(SLOTS.silent + 1);
  await pass(15_000);
  for (const request of [...open]) request.fail(new TrackerError('transient', 'no answer'));
  await pass();
  const last = senders.pop();
  for (const sender of senders) ask(sender, 'hanging');
  await pass();
  ask(last, 'probe');
  expect(await ask(last, 'another')).toMatchObject({ kind: 'transient', message: expect.stringContaining('not sent') });

  named('hanging')[0].fail(new TrackerError('transient', 'no answer'));
  await pass();
  named('probe')[0].answer();
  await pass();
  for (let count = 0; count < 3; count++) ask(last, 'back');
  await pass();
  expect(named('back')).toHaveLength(3);
});

it('refuses the waiting requests when the server stops', async () => {
  const sender = new Sender();
  const answers = Array.from({ length: SLOTS.answering + 1 }, () => ask(sender, 'read'));
  await pass();
  slots.close();
  for (const refused of [answers.at(-1), ask(sender, 'later')]) expect((await refused).message).toContain('stopping');
});
