import { CONTENDERS } from '../sizes.js';
import { percentile, repeat } from '../statistics.js';

const QUIET_MS = 50;
const MOST_TIMES_THE_FLOOR = { embedded: 5, postgres: 4, redis: 3 };

export const latencyLabel = (percent) => `Webhook to agent started, p${percent}, ms`;

/** Milliseconds from sending the webhook to the agent's start, with nothing else going on. */
export const sampleLatency = (world, samples) =>
  repeat(samples, async () => {
    await world.untilQuiet(QUIET_MS);
    const trigger = world.trigger();
    await world.untilFinished([trigger]);
    return trigger.startedAt - trigger.sentAt;
  });

export const latency = {
  name: 'latency',
  sizes: CONTENDERS,
  triggers: ({ warmup, samples }) => warmup + samples,
  async take({ world, contender, options: { warmup, samples } }) {
    await sampleLatency(world, warmup);
    const times = await sampleLatency(world, samples);
    return [50, 99].map((percent) => ({
      label: latencyLabel(percent),
      value: percentile(times, percent),
      floor: latencyLabel(percent),
      target: { most: percent === 50 ? MOST_TIMES_THE_FLOOR[contender.size] : 5 },
    }));
  },
};
