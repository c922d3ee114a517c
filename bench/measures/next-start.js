import { waitFor } from '../../scripts/support/wait-for.js';
import { CONTENDERS } from '../sizes.js';
import { median, repeat } from '../statistics.js';
import { latencyLabel } from './latency.js';

/** Long enough for a trigger that has been read to take its place in the line. */
const QUIET_MS = 100;

/** A trigger whose run lasts until `end` is called. */
function triggerHeld(world) {
  let end;
  const ended = new Promise((resolve) => (end = resolve));
  return { trigger: world.trigger({ agent: world.agents[0], work: () => ended }), end };
}

const untilStarted = ({ trigger }) => waitFor(`the run of ${trigger.task}`, () => trigger.startedAt);

/** From the end of a run to the start of the one that was waiting for its agent. */
export const nextStart = {
  name: 'next-start',
  sizes: CONTENDERS,
  triggers: ({ pairs }) => pairs + 1,
  async take({ world, options: { pairs } }) {
    let running = triggerHeld(world);
    await untilStarted(running);
    const times = await repeat(pairs, async () => {
      const before = running;
      running = triggerHeld(world);
      await world.untilQuiet(QUIET_MS);
      before.end();
      return (await untilStarted(running)) - before.trigger.endedAt;
    });
    running.end();
    await world.untilFinished([...world.triggers.values()]);
    const label = "A run's end to the agent's next start, p50, ms";
    return [{ label, value: median(times), floor: latencyLabel(50), target: { most: 4 } }];
  },
};
