import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { SetupError } from '#platform/config';
import { messageOf } from '#rules';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Lends the terminal to another program, and throws unless it succeeds. A signal ends that program, and not this one. */
export async function runInForeground([program = '', ...args]: string[], options: SpawnOptions = {}): Promise<void> {
  const child = spawn(program, args, { ...options, stdio: 'inherit' });
  const passOn = (signal: NodeJS.Signals) => void child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, passOn);
  try {
    await once(child, 'exit');
  } catch (error) {
    throw new SetupError(`${program} could not be started: ${messageOf(error)}.`);
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
  }
  if (child.exitCode !== 0) throw new SetupError(`${program} ended with ${child.signalCode ?? child.exitCode}.`);
}
