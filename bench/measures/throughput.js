/** One burst of triggers, timed from its first webhook until the last result is on its issue. */
export const throughput = {
  name: 'throughput',
  triggers: ({ triggers }) => triggers,
  async take({ world, options }) {
    await world.untilQuiet(200);
    const triggers = Array.from({ length: options.triggers }, () => world.trigger());
    await world.untilFinished(triggers);
    const seconds = (performance.now() - triggers[0].sentAt) / 1000;
    await world.untilQuiet(200);
    return [{ label: 'Whole runs a second', value: triggers.length / seconds, relative: true }];
  },
};
