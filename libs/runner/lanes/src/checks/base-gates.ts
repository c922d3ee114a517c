import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, type GateResult } from '#rules';
import { notice, warning } from '#runner/executors';
import { digestOf } from '../files.js';
import type { Job } from '../job.js';
import type { Gate } from '../preparation/command.js';
import { short } from '../words.js';
import { runGates } from './gates.js';

/** A gate can fail for a cause outside the commit, such as a registry that is down, so no answer is kept for ever. */
const KEPT_MS = 24 * 60 * 60_000;

async function forgetOld(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const name of await readdir(folder)) {
    const found = await stat(join(folder, name)).catch(() => undefined);
    if (found && Math.abs(Date.now() - found.mtimeMs) > KEPT_MS) await rm(join(folder, name), { force: true });
  }
}

/** How each gate ended on a base is kept in the data folder, which no confined process can reach. */
async function failingOnBase(job: Job, base: string, gates: Gate[]): Promise<string[]> {
  const folder = job.folders.baseGates;
  // The repository's whole config counts, and so does a stranger's run, whose gates have no network.
  const fileOf = (gate: Gate) =>
    join(folder, digestOf(JSON.stringify([base, gate, job.repository.config, !!job.run.request.isUntrusted])));
  await forgetOld(folder);
  const known = await Promise.all(gates.map((gate) => readFile(fileOf(gate), 'utf8').catch(() => undefined)));
  const failing = gates.flatMap(([name], index) => (known[index] === 'failed' ? name : []));
  const untried = gates.filter((_, index) => known[index] !== 'failed' && known[index] !== 'passed');
  if (!untried.length) return failing;

  job.run.log(notice(`What failed is tried on the base, ${short(base)}, to see whether it fails there too.`));
  const results = await runGates(job, base, untried);
  for (const gate of untried) {
    // A gate that the base's set-up kept from running is not known to fail there.
    const hasFailed = results.some(({ name, exitCode }) => name === gate[0] && exitCode !== 0);
    await writeFile(fileOf(gate), hasFailed ? 'failed' : 'passed');
    if (hasFailed) failing.push(gate[0]);
  }
  return failing;
}

/** Sets `failsOnBase` on each of the results for `commit` that failed and also fails on `base`. Throws when interrupted. */
export async function markBaseFailures(job: Job, base: string, commit: string, results: GateResult[]): Promise<void> {
  const failed = results.filter(({ exitCode }) => exitCode !== 0);
  if (!failed.length) return;
  const gates = failed.map(({ name, command }): Gate => [name, command]);
  try {
    const names = base === commit ? gates.map(([name]) => name) : await failingOnBase(job, base, gates);
    for (const result of failed) if (names.includes(result.name)) result.failsOnBase = true;
  } catch (error) {
    job.signal.throwIfAborted();
    job.run.log(warning(`The base could not be tried: ${messageOf(error)}`));
  }
}
