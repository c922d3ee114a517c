import { setTimeout as sleep } from 'node:timers/promises';
import { followStream, type Parallax } from '#sdk';
import { isOutage } from '../client/session.js';
import { toNeed } from './needs.js';

const BETWEEN_READS_MS = 500;
/** The fleet is also read on a timer, for changes that raise no event, such as a runner that falls silent. */
const UNPROMPTED_READ_MS = 5000;

export type Fleet = Awaited<ReturnType<typeof readFleet>>;

export async function readFleet(api: Parallax) {
  const [{ agents }, { channels }, { needs, total }] = await Promise.all([
    api.listAgents(),
    api.listChannels(),
    api.listNeeds(),
  ]);
  // Needs that can be answered here come first.
  const shown = needs.map(toNeed).sort((a, b) => Number(!a.answers.size) - Number(!b.answers.size));
  // `needCount` is the total of all that waits, which may be more than `needs` holds.
  return { agents, channels, needs: shown, needCount: total };
}

interface Watcher {
  onFleet: (fleet: Fleet) => void;
  onConnection: (isConnected: boolean) => void;
}

/** Reads the fleet again after each event, one read at a time. It outlives an outage, and rejects on a refusal. */
export async function watchFleet(api: Parallax, { onFleet, onConnection }: Watcher): Promise<void> {
  let dueAt = 0;
  const listen = async () => {
    // Each connection starts from the present: its `ready` prompts a read, so nothing needs replaying.
    const events = followStream((options) => api.streamEvents({ ...options, headers: {} }), { onConnection });
    while (!(await events.next()).done) dueAt = 0;
  };
  const read = async () => {
    for (; ; await sleep(BETWEEN_READS_MS)) {
      if (performance.now() < dueAt) continue;
      dueAt = performance.now() + UNPROMPTED_READ_MS;
      await readFleet(api).then(onFleet, (error: unknown) => {
        if (!isOutage(error)) throw error;
      });
    }
  };
  await Promise.all([listen(), read()]);
}
