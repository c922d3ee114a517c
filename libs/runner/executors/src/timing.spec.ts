import { Wakeup } from './timing.js';

// A lane's run waits for a cancel, while the work inside it may wait for the sandbox.
it('wakes a loop though another one has waited since', async () => {
  const wakeup = new Wakeup();
  const first = wakeup.wait();
  await wakeup.wait(0);
  wakeup.wake();
  await expect(first).resolves.toBeUndefined();
});
