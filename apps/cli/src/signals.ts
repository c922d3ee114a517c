import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { SetupError } from '#platform/config';
import { messageOf } from '#rules';

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** While `work` runs, a stop signal goes to `handler` and does not end this process. */
export async function withSignalHandler<T>(handler: NodeJS.SignalsListener, work: () => Promise<T>): Promise<T> {
  for (const signal of STOP_SIGNALS) process.on(signal, handler);
  try {
    return await work();
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, handler);
  }
}

/** Lends the terminal to another program, and throws unless it succeeds. A signal ends that program, and not this one. */
export async function runInForeground([program = '', ...args]: string[], options: SpawnOptions = {}): Promise<void> {
  const child = spawn(program, args, { ...options, stdio: 'inherit' });
  const passOn = (signal: NodeJS.Signals) => void child.kill(signal);
  await withSignalHandler(passOn, () => once(child, 'exit')).catch((error: unknown) => {
    throw new SetupError(`${program} could not be started: ${messageOf(error)}.`);
  });
  if (child.exitCode !== 0) throw new SetupError(`${program} ended with ${child.signalCode ?? child.exitCode}.`);
}
