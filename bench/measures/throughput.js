import { cpuSeconds } from '../process-usage.js';
import { CONTENDERS } from '../sizes.js';

const LABEL = 'Whole runs a second';

/** One burst of triggers, timed from its first webhook until the last result is on its issue. */
export const throughput = {
  name: 'throughput',
  sizes: CONTENDERS,
  triggers: ({ triggers }) => triggers,
  async take({ world, contender, options }) {
    await world.untilQuiet(200);
    const processes = Object.entries(contender.processes);
    const cpuOfEach = () => Promise.all(processes.map(([, child]) => cpuSeconds(child)));
    const before = await cpuOfEach();
    const triggers = Array.from({ length: options.triggers }, () => world.trigger());
    await world.untilFinished(triggers);
    const seconds = (performance.now() - triggers[0].sentAt) / 1000;
    await world.untilQuiet(200);
    const after = await cpuOfEach();
    const costs = processes.map(([role], index) => ({
      label: `CPU time for each of those runs, ${role}, ms`,
      value: (1000 * (after[index] - before[index])) / triggers.length,
    }));
    const target = contender.size === 'redis' ? { least: 0.15 } : undefined;
    return [{ label: LABEL, value: triggers.length / seconds, floor: LABEL, target }, ...costs];
  },
};
