import type { GateResult } from '#rules';
import {
  childEnvironment,
  confinementFor,
  notice,
  OutputCapture,
  stuckPolicyOf,
  pause,
  warning,
} from '#runner/executors';
import { RunProcess } from '#runner/processes';
import { sandboxFolderOf } from '../folders.js';
import type { Job } from '../job.js';
import { DEFAULT_GATE_TIMEOUT_SECONDS, SETUP } from '../repository-config.js';
import { short } from '../words.js';

const OUTPUT_CHARACTERS = 8000;

/** The shell waits for a line on stdin, so a command never begins before its process is in the journal. */
const SHELL = 'read -r _ && exec /bin/sh -c "$1" 2>&1 </dev/null';

export type Gate = [name: string, command: string];

export interface Checkout {
  folder: string;
  /** What is checked out there. */
  commit: string;
  /** A `lane` lasts from run to run. The others are new, and go with their run. */
  purpose: 'lane' | 'read-only' | 'gates';
}

/** Runs `setup` or a gate to its end, with its output in the transcript. Throws when the job is interrupted. */
export async function runCommand(job: Job, checkout: Checkout, [name, command]: Gate): Promise<GateResult> {
  const { folder: cwd, commit } = checkout;
  const { run, repository, signal } = job;
  const { gateTimeoutSeconds = DEFAULT_GATE_TIMEOUT_SECONDS } = repository.config;
  const title = name === SETUP ? 'The set-up' : `The gate "${name}"`;
  signal.throwIfAborted();
  // A run has not started until its agent has, so its `startedAt` and its timeout leave the agent's set-up out.
  const isForAgent = checkout.purpose !== 'gates';
  run.report({ status: isForAgent ? 'queued' : 'running', reason: `${title} is running on ${short(commit)}.` });
  const where = checkout.purpose === 'lane' ? 'in the lane, at' : 'on a clean checkout of';
  run.log(notice(`${title} runs ${where} ${short(commit)}: ${command}`));

  const env = childEnvironment(run.request, repository.config.env);
  const confinement = confinementFor(run, {
    role: isForAgent ? 'setup' : 'check',
    name: repository.name,
    config: repository.config.isolation,
    cwd,
    ownFolder: isForAgent ? undefined : sandboxFolderOf(cwd),
    repository: { name: repository.name, sharedFolders: await repository.sharedFolders() },
    env,
    ownEnv: repository.config.env,
    command: command.split(/\s+/),
    hosts: run.request.isUntrusted && name !== SETUP ? [] : undefined,
  });
  const child = await RunProcess.start({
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
    await child.end(stuckPolicyOf(run), { spareDaemons: true });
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
