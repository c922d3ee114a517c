import { Isolation } from '#runner/processes';
import { MemoryRun } from './memory-run.js';
import { hasSandbox } from './sandbox.js';

/** As `workshop.start`, with the agent and the gates in the sandbox where this machine has one. */
export function startConfined(shop, script, order = {}) {
  const run = new MemoryRun({ lane: { key: 'a', ...order } });
  run.isolation = new Isolation(shop.dataDir, hasSandbox);
  return shop.start(script, undefined, hasSandbox ? { isolation: { write: [shop.notes] } } : {}, run);
}

export const workConfined = (shop, script, order) => startConfined(shop, script, order).outcome;
