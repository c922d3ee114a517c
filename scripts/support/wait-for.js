import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it yields something truthy, and resolves to that. An error from it ends the wait. */
export async function waitFor(what, check, timeoutMs = 90_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs / 1000} s for ${what}`);
    await sleep(20);
  }
}
