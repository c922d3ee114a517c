import { checksFor, type GateResult } from '#rules';
import { stuckPolicyOf, waitForSandbox } from '#runner/executors';
import { endProcessesOf } from '#runner/processes';
import { LaneError } from '../errors.js';
import { withCheckout, type Job } from '../job.js';
import { runCommand, type Checkout, type Gate } from '../preparation/command.js';
import { prepareCheckout } from '../preparation/prepare.js';
import { hasCommands, SETUP, type RepositoryConfig } from '../repository-config.js';
import { listed } from '../words.js';

/** The gates that `verify` comes to. Throws when it asks for some that the repository does not have. */
export function gatesFor({ name, gates = {} }: RepositoryConfig, verify: readonly string[]): Gate[] {
  const wanted = checksFor(verify, true);
  const names = Object.keys(gates);
  const unknown = wanted.gates.filter((gate) => !names.includes(gate));
  if (!names.length && (unknown.length || verify.includes('gates')))
    throw new LaneError(`This run must pass gates, and "${name}" has none. Add "gates" to it in the runner's config.`);
  if (unknown.length) throw new LaneError(`"${name}" has no gate ${listed(unknown)}. It has: ${listed(names)}.`);
  return Object.entries(gates).filter(([gate]) => wanted.allGates || wanted.gates.includes(gate));
}

/** Throws when the job is interrupted. */
export async function waitUntilGatesCanRun(
  { run, repository, signal }: Job,
  status: 'queued' | 'running',
): Promise<void> {
  const { config } = repository;
  const ending = hasCommands(config) && (await waitForSandbox(run, config.isolation, status, () => signal.aborted));
  if (ending) throw new DOMException('The wait for the sandbox was interrupted.', 'AbortError');
  signal.throwIfAborted();
}

/**
 * Runs `setup` and the gates on a clean checkout of `commit`. If `setup` fails, that is the only result. Throws when the
 * job is interrupted.
 */
export async function runGates(job: Job, commit: string, gates: Gate[]): Promise<GateResult[]> {
  if (!gates.length) return [];
  await waitUntilGatesCanRun(job, 'running');
  return withCheckout(job, commit, async ({ folder }) => {
    const checkout: Checkout = { folder, commit, purpose: 'gates' };
    try {
      const { setup } = await prepareCheckout(job, checkout);
      if (setup && setup.exitCode !== 0) return [setup];
      const results = [];
      for (const gate of gates) if (gate[0] !== SETUP) results.push(await runCommand(job, checkout, gate));
      return results;
    } finally {
      // Daemons are ended only now, since gates without a sandbox may need one that the set-up started.
      await endProcessesOf(job.run.request.runId, stuckPolicyOf(job.run));
    }
  });
}
