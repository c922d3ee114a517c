import { RunProcess, type Launch } from './run-process.js';
import { pause } from './waiting.js';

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
