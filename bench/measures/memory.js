import { residentMegabytes } from '../process-usage.js';
import { CONTENDERS } from '../sizes.js';

export const MOST_MEGABYTES = { server: 250, runner: 100, 'all-in-one': 450 };

/** Resident memory of each of the contender's processes. */
export const memory = (name, when) => ({
  name: `memory-${name}`,
  sizes: CONTENDERS,
  take: ({ contender }) =>
    Promise.all(
      Object.entries(contender.processes).map(async ([role, child]) => ({
        label: `Memory ${when}, ${role}, MB`,
        value: await residentMegabytes(child),
        target: { most: MOST_MEGABYTES[role] },
      })),
    ),
});
