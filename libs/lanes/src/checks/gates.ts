import {
  childEnvironment,
  confinementFor,
  notice,
  OutputCapture,
  patienceOf,
  pause,
  waitForSandbox,
  warning,
} from '#executors';
import { endProcessesOf, RunProcess } from '#processes';
import { checksFor, type GateResult } from '#rules';
import { LaneError } from '../errors.js';
import { withCheckout, type Job } from '../job.js';
import { DEFAULT_GATE_TIMEOUT_SECONDS, SETUP, type RepositoryConfig } from '../repository-config.js';
import { listed, short } from '../words.js';

const OUTPUT_CHARACTERS = 8000;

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

/** Throws when the job is interrupted. */
export async function waitUntilGatesCanRun(
  { run, repository, signal }: Job,
  status: 'queued' | 'running',
): Promise<void> {
  const { isolation, gates = {} } = repository.config;
  const ending = Object.keys(gates).length && (await waitForSandbox(run, isolation, status, () => signal.aborted));
  if (ending) throw new DOMException('The wait for the sandbox was interrupted.', 'AbortError');
  signal.throwIfAborted();
}

/** On a clean checkout of `commit`. A set-up that fails stands in for them all. Throws when the job is interrupted. */
export async function runGates(job: Job, commit: string, gates: Gate[]): Promise<GateResult[]> {
  if (!gates.length) return [];
  await waitUntilGatesCanRun(job, 'running');
  const { setup } = job.repository.config;
  return withCheckout(job, commit, async ({ folder }) => {
    try {
      const prepared = setup && (await runGate(job, folder, commit, [SETUP, setup]));
      if (prepared && prepared.exitCode !== 0) return [prepared];
      const results = [];
      for (const gate of gates) results.push(await runGate(job, folder, commit, gate));
      return results;
    } finally {
      // Only now, since gates without a sandbox may need a daemon that the set-up started, such as a database.
      await endProcessesOf(job.run.request.runId, patienceOf(job.run));
    }
  });
}

async function runGate(job: Job, cwd: string, commit: string, [name, command]: Gate): Promise<GateResult> {
  const { run, repository, signal } = job;
  const { gateTimeoutSeconds = DEFAULT_GATE_TIMEOUT_SECONDS } = repository.config;
  const title = name === SETUP ? 'The set-up' : `The gate "${name}"`;
  signal.throwIfAborted();
  run.report({ status: 'running', reason: `${title} is running on ${short(commit)}.` });
  run.log(notice(`${title} runs on a clean checkout of ${short(commit)}: ${command}`));

  const env = childEnvironment(run.request, repository.config.env);
  const confinement = confinementFor(run, {
    role: 'check',
    name: repository.name,
    config: repository.config.isolation,
    cwd,
    repository: { name: repository.name, sharedFolders: await repository.sharedFolders() },
    env,
    ownEnv: repository.config.env,
    command: command.split(/\s+/),
    hosts: run.request.isUntrusted && name !== SETUP ? [] : undefined,
  });
  const child = await RunProcess.start({
    kind: name === SETUP ? 'setup' : 'gate',
    runId: run.request.runId,
    command: ['/bin/sh', '-c', SHELL, 'sh', command],
    cwd,
    env,
    confinement,
  });
  const exited = new AbortController();
  void child.exited.then(() => exited.abort());
  child.stderr.resume();
  const entry = { kind: 'command', level: 'info', source: 'system', title: name } as const;
  const capture = new OutputCapture(child.stdout, run, entry, OUTPUT_CHARACTERS);
  let startedAt: number;
  let exitCode: number | null;
  let isLate: boolean;
  try {
    await job.noteGate(await child.identify());
    startedAt = performance.now();
    child.stdin.end('\n');
    await pause(gateTimeoutSeconds * 1000, AbortSignal.any([signal, exited.signal]));
    [exitCode, isLate] = [child.exitCode, !exited.signal.aborted];
  } finally {
    await child.end(patienceOf(run), { spareDaemons: true });
  }
  const seconds = Math.round((performance.now() - startedAt) / 100) / 10;
  const said = capture.finish().trimEnd();
  child.close();
  signal.throwIfAborted();

  const killing = isLate ? `timed out after ${gateTimeoutSeconds} s` : `was ended by ${child.signalCode}`;
  const ending = `${title} ${exitCode === null ? killing : `exited with code ${exitCode}`}.`;
  run.log(exitCode === 0 ? notice(`${title} passed.`) : warning(ending));
  return { name, command, exitCode, seconds, output: exitCode === null ? `${said}\n${ending}`.trimStart() : said };
}
