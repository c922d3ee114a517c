import { readFile } from 'node:fs/promises';
import { run } from '../../scripts/support/child.js';

async function residentKibibytes(pid) {
  // A small Linux image has no ps.
  if (process.platform === 'linux')
    return Number(/VmRSS:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))[1]);
  return Number(await run('ps', ['-o', 'rss=', '-p', String(pid)]));
}

/** Resident memory of each of the contender's processes, in millions of bytes. No collection is forced. */
export const memory = (name, when) => ({
  name: `memory-${name}`,
  take: ({ contender }) =>
    Promise.all(
      Object.entries(contender.processes).map(async ([role, { pid }]) => ({
        label: `Memory ${when}, ${role}, MB`,
        value: ((await residentKibibytes(pid)) * 1024) / 1e6,
      })),
    ),
});
