const QUIET_MS = 50;

/** By nearest rank, so the result is always a real sample. */
const percentile = (sorted, percent) => sorted[Math.ceil((sorted.length * percent) / 100) - 1];

/** From sending the webhook to the agent's start, with nothing else going on. */
export const latency = {
  name: 'latency',
  triggers: ({ warmup, samples }) => warmup + samples,
  async take({ world, options: { warmup, samples } }) {
    const times = [];
    while (times.length < warmup + samples) {
      await world.untilQuiet(QUIET_MS);
      const trigger = world.trigger();
      await world.untilFinished([trigger]);
      times.push(trigger.runs[0].startedAt - trigger.sentAt);
    }
    const sorted = times.slice(warmup).sort((a, b) => a - b);
    return [50, 99].map((percent) => ({
      label: `Webhook to agent started, p${percent}, ms`,
      value: percentile(sorted, percent),
      relative: true,
    }));
  },
};
