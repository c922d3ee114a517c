import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { onCleanup } from './cleanup.js';
import { waitFor } from './wait-for.js';

const KEPT_OUTPUT_CHARACTERS = 20_000;
const STOP_WITHIN_MS = 30_000;

/** A process that is stopped, by its pid, at cleanup. */
export class Child {
  /** The end of what it wrote to either stream. */
  output = '';
  /** Its exit code, or the signal or error that ended it. Undefined while it runs. */
  status;
  #process;
  #stopSignal;

  constructor(command, args, { name = basename(command), stopSignal = 'SIGTERM', ...options } = {}) {
    this.name = name;
    this.#stopSignal = stopSignal;
    this.#process = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
    for (const stream of [this.#process.stdout, this.#process.stderr]) {
      stream
        ?.setEncoding('utf8')
        .on('data', (text) => (this.output = (this.output + text).slice(-KEPT_OUTPUT_CHARACTERS)));
    }
    this.exited = new Promise((resolve) => {
      this.#process.on('error', (error) => resolve((this.status ??= error.message)));
      this.#process.on('close', (code, signal) => resolve((this.status ??= code ?? signal)));
    });
    onCleanup(() => this.stop());
  }

  get pid() {
    return this.#process.pid;
  }

  failure(what = `ended with ${this.status}`) {
    return new Error(`${this.name} ${what}. Its last output:\n${this.output}`);
  }

  /** As `waitFor`, but gives up as soon as the process ends. */
  async until(what, check, timeoutMs = undefined) {
    const whileRunning = () => {
      if (this.status !== undefined) throw new Error(`It ended with ${this.status}`);
      return check();
    };
    return waitFor(what, whileRunning, timeoutMs).catch((error) => {
      throw this.failure(`failed: ${error.message}`);
    });
  }

  untilOutput(pattern) {
    return this.until(`it to print ${pattern}`, () => pattern.exec(this.output));
  }

  /** Resolves to its status. */
  async stop() {
    this.#process.kill(this.#stopSignal);
    const force = setTimeout(() => this.#process.kill('SIGKILL'), STOP_WITHIN_MS);
    return this.exited.finally(() => clearTimeout(force));
  }
}

/** Runs a command to its end and resolves to its output. Any status but 0 throws. */
export async function run(command, args, options = {}) {
  const child = new Child(command, args, options);
  if ((await child.exited) !== 0) throw child.failure();
  return child.output;
}
