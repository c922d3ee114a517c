import { Hook } from './hook.js';

it('calls its subscribers in order, each after the one before has finished', async () => {
  const [hook, calls] = [new Hook(), []];
  hook.setSubscribers(
    () => new Promise(setImmediate).then(() => calls.push('first')),
    () => calls.push('second'),
  );
  await hook.emit({});
  expect(calls).toEqual(['first', 'second']);
});

it('takes one list of subscribers, none of which can change the subject', async () => {
  const hook = new Hook();
  hook.setSubscribers((subject) => (subject.writes = []));
  expect(() => hook.setSubscribers(() => undefined)).toThrow('has its subscribers already');
  await expect(hook.emit({ writes: ['comment'] })).rejects.toThrow('read only');
});
