import { Mutex } from 'async-mutex';
import { CommanderError } from 'commander';
import { describeFailure } from '../../apps/cli/src/failure.js';
import { addVerbs, newProgram } from '../../apps/cli/src/root-command.js';
import { replaceEnvironment } from './environment.js';

const oneAtATime = new Mutex();

/** Returns the function that removes whatever listeners the emitter has gained since. */
function markListeners(emitter) {
  const before = new Set(emitter.eventNames().flatMap((name) => emitter.listeners(name)));
  return () => {
    for (const name of emitter.eventNames())
      for (const listener of emitter.listeners(name)) if (!before.has(listener)) emitter.off(name, listener);
  };
}

function enter(folder) {
  const before = process.cwd();
  process.chdir(folder);
  return () => process.chdir(before);
}

function capture(stream, result, name) {
  stream.write = (text, ...rest) => {
    result[name] += text;
    rest.find((argument) => typeof argument === 'function')?.();
    return true;
  };
  return () => delete stream.write;
}

/**
 * Runs a verb in this process, with the result that `runCli` would give. Calls take turns. A verb that reads its input,
 * waits for a signal, or runs while another is called needs a process of its own: use `launch`.
 */
export function callCli(args, env, cwd = '.') {
  return oneAtATime.runExclusive(async () => {
    const result = { code: 0, stdout: '', stderr: '' };
    const undo = [
      enter(cwd),
      replaceEnvironment(env),
      capture(process.stdout, result, 'stdout'),
      capture(process.stderr, result, 'stderr'),
      markListeners(process),
      markListeners(process.stdout),
    ];
    try {
      await addVerbs(newProgram().exitOverride()).parseAsync(args, { from: 'user' });
      result.code = process.exitCode ?? 0;
    } catch (error) {
      result.code = error instanceof CommanderError ? error.exitCode : 1;
      if (!(error instanceof CommanderError)) result.stderr += `${describeFailure(error)}\n`;
    } finally {
      process.exitCode = undefined;
      for (const step of undo) step();
    }
    return result;
  });
}
