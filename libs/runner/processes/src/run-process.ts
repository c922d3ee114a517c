import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import which from 'which';
import {
  askConfinedToEnd,
  CONFINED_VARIABLE,
  endProcessesOf,
  endTree,
  RUN_ID_VARIABLE,
  type Leader,
  type StuckPolicy,
} from './ending.js';
import { processTable } from './process-table.js';
import type { Confinement } from './sandbox/confinement.js';
import { watchForRefusals } from './sandbox/refusals.js';
import { wrap } from './sandbox/wrap.js';
import { pause, waitAtMost } from './waiting.js';

/** A process that could not be found, or was spared, can hold the pipes open for ever. */
const PIPE_DRAIN_MS = 1000;

/** All that is known about a process before it starts. */
export interface Launch {
  runId: string;
  /** The program and its arguments. No shell is involved. */
  command: string[];
  /** Undefined for the runner's own folder. */
  cwd: string | undefined;
  /** The whole environment. Only the run's id is added. */
  env: NodeJS.ProcessEnv;
  /** Undefined only where the config has opted out. */
  confinement: Confinement | undefined;
}

interface Sandbox {
  /** Tells the program from the sandbox's own processes. */
  mark: string;
  release(): Promise<void>;
}

async function spawned([program = '', ...args]: string[], { cwd, env, runId, confinement }: Launch) {
  const child = spawn(program, args, {
    cwd,
    env: { ...env, ...confinement?.env, [RUN_ID_VARIABLE]: runId },
    detached: true,
    // The fourth pipe closes when the runner dies, which ends the sandbox. See lifeline.ts.
    stdio: ['pipe', 'pipe', 'pipe', ...(confinement ? (['pipe'] as const) : [])],
  });
  if (child.pid === undefined) await once(child, 'spawn');
  return child;
}

/** A process of a run, in a session and group of its own. Whoever starts one calls `end`, and then `close`. */
export class RunProcess {
  readonly pid: number;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves when the process itself has exited, whatever it has left behind. */
  readonly exited: Promise<void>;
  private readonly drained: Promise<unknown>;

  private constructor(
    private readonly launch: Launch,
    private readonly child: ChildProcessWithoutNullStreams,
    private readonly sandbox?: Sandbox,
  ) {
    this.pid = child.pid!;
    this.stdin = child.stdin;
    this.stdout = child.stdout;
    this.stderr = child.stderr;
    this.exited = new Promise((done) => child.once('exit', () => done()));
    // A group is gone once its members are dead, which can be before the leader's exit code is in.
    this.drained = Promise.allSettled([finished(child.stdout), finished(child.stderr), this.exited]);
    // A child that does not read its input breaks the pipe, which is no error.
    child.stdin.on('error', () => undefined);
  }

  /** Throws the system's error if the program cannot be started. */
  static async start(launch: Launch): Promise<RunProcess> {
    const { command, confinement, cwd = '.', env } = launch;
    if (!confinement) return new RunProcess(launch, await spawned(command, launch));

    // The sandbox itself would start, and then tell of a missing program only by its exit code.
    const [program = ''] = command;
    if (!(await which(program.includes('/') ? resolve(cwd, program) : program, { path: env.PATH, nothrow: true })))
      throw new Error(`spawn ${program} ENOENT`);
    const mark = randomUUID();
    const wrapped = await wrap(
      command,
      { ...confinement, env: { ...confinement.env, [CONFINED_VARIABLE]: mark } },
      { hasLifeline: true },
    );
    const child = await spawned(wrapped.command, launch).catch(async (error: unknown) => {
      await wrapped.release();
      throw error;
    });
    watchForRefusals([child.stdout, child.stderr], confinement);
    return new RunProcess(launch, child, { mark, release: () => wrapped.release() });
  }

  get exitCode(): number | null {
    return this.child.exitCode;
  }

  get signalCode(): NodeJS.Signals | null {
    return this.child.signalCode;
  }

  get hasExited(): boolean {
    return this.exitCode !== null || this.signalCode !== null;
  }

  /** What a later runner needs to find this process. Journal it before telling the process what to do. */
  async identify(): Promise<Leader> {
    return { pid: this.pid, birth: (await processTable.find(this.pid))?.birth };
  }

  /**
   * Ends this process and everything else of its run, then lets its output drain. False if something is still alive.
   * With `spareDaemons`, what no longer descends from it is left for a later `endProcessesOf`.
   */
  async end(whenStuck: StuckPolicy, { spareDaemons = false } = {}): Promise<boolean> {
    if (this.sandbox && !this.hasExited) await askConfinedToEnd(this.pid, this.sandbox.mark, this.exited);
    const isGone =
      (await endTree(this.pid, whenStuck)) !== 'stuck' &&
      (spareDaemons || (await endProcessesOf(this.launch.runId, whenStuck)) !== 'stuck');
    await waitAtMost(PIPE_DRAIN_MS, this.drained);
    return isGone;
  }

  /** Lets go of the pipes, so that nothing of this process keeps the runner alive. */
  close(): void {
    for (const pipe of this.child.stdio) pipe?.destroy();
    this.child.unref();
    this.sandbox?.release().catch(() => undefined);
  }
}

const TIMEOUT_MS = 30_000;
const MOST_CHARACTERS = 1024 * 1024;

/** Runs a short call and returns the start of its stdout, however it ended. Empty if it could not be started. */
export async function outputOf(launch: Launch, stop: AbortSignal): Promise<string> {
  const child = await RunProcess.start(launch).catch(() => undefined);
  if (!child) return '';
  let output = '';
  const done = new AbortController();
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    if (output.length < MOST_CHARACTERS) output += text;
    else done.abort();
  });
  child.stderr.resume();
  child.stdin.end();
  void child.exited.then(() => done.abort());
  await pause(TIMEOUT_MS, AbortSignal.any([stop, done.signal]));
  await child.end({ giveUp: stop }, { spareDaemons: true });
  child.close();
  return output;
}
