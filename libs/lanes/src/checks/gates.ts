import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  childEnvironment,
  endGroup,
  notice,
  OutputCapture,
  pause,
  processTable,
  waitAtMost,
  warning,
} from '#executors';
import { checksFor, type GateResult } from '#rules';
import { LaneError } from '../errors.js';
import { withCheckout, type Job } from '../job.js';
import { DEFAULT_GATE_TIMEOUT_SECONDS, SETUP, type RepositoryConfig } from '../repository-config.js';
import { listed, short } from '../words.js';

const OUTPUT_CHARACTERS = 8000;

/** A process that left the group can hold the pipe open for ever. */
const PIPE_DRAIN_MS = 1000;

/** It waits for a line, so that a gate which a later runner could not find has not begun. */
const SHELL = 'read -r _ && exec /bin/sh -c "$1" 2>&1 </dev/null';

type Gate = [name: string, command: string];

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

/** On a clean checkout of `commit`. A set-up that fails stands in for them all. Throws when the job is interrupted. */
export async function runGates(job: Job, commit: string, gates: Gate[]): Promise<GateResult[]> {
  if (!gates.length) return [];
  job.signal.throwIfAborted();
  const { setup } = job.repository.config;
  return withCheckout(job, commit, async ({ folder }) => {
    const prepared = setup && (await runGate(job, folder, commit, [SETUP, setup]));
    if (prepared && prepared.exitCode !== 0) return [prepared];
    const results = [];
    for (const gate of gates) results.push(await runGate(job, folder, commit, gate));
    return results;
  });
}

function environmentOf({ run, repository }: Job): NodeJS.ProcessEnv {
  const { env = {} } = repository.config;
  const all = Object.entries(childEnvironment(run.request, run.secrets, env));
  return Object.fromEntries(all.filter(([name]) => !name.startsWith('GIT_') || name in env));
}

async function runGate(job: Job, cwd: string, commit: string, [name, command]: Gate): Promise<GateResult> {
  const { run, repository, signal } = job;
  const { gateTimeoutSeconds = DEFAULT_GATE_TIMEOUT_SECONDS } = repository.config;
  const title = name === SETUP ? 'The set-up' : `The gate "${name}"`;
  signal.throwIfAborted();
  run.report({ status: 'running', reason: `${title} is running on ${short(commit)}.` });
  run.log(notice(`${title} runs on a clean checkout of ${short(commit)}: ${command}`));

  const child = spawn('/bin/sh', ['-c', SHELL, 'sh', command], {
    ...{ cwd, env: environmentOf(job), detached: true },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  if (child.pid === undefined) await once(child, 'spawn');
  const pid = child.pid!;
  const exited = new AbortController();
  child.once('exit', () => exited.abort());
  child.stdin.on('error', () => undefined);
  const entry = { kind: 'command', level: 'info', source: 'system', title: name } as const;
  const capture = new OutputCapture(child.stdout, run, entry, OUTPUT_CHARACTERS);
  let startedAt: number;
  let exitCode: number | null;
  let isLate: boolean;
  try {
    await job.noteGate({ pid, birth: (await processTable.find(pid))?.birth });
    startedAt = performance.now();
    child.stdin.end('\n');
    await pause(gateTimeoutSeconds * 1000, AbortSignal.any([signal, exited.signal]));
    [exitCode, isLate] = [child.exitCode, !exited.signal.aborted];
  } finally {
    await endGroup(pid, run);
  }
  const seconds = Math.round((performance.now() - startedAt) / 100) / 10;
  await waitAtMost(PIPE_DRAIN_MS, capture.closed);
  const said = capture.finish().trimEnd();
  signal.throwIfAborted();

  const killing = isLate ? `timed out after ${gateTimeoutSeconds} s` : `was ended by ${child.signalCode}`;
  const ending = `${title} ${exitCode === null ? killing : `exited with code ${exitCode}`}.`;
  run.log(exitCode === 0 ? notice(`${title} passed.`) : warning(ending));
  return { name, command, exitCode, seconds, output: exitCode === null ? `${said}\n${ending}`.trimStart() : said };
}
