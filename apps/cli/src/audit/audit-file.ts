import { appendFileSync, closeSync, constants, fchmodSync, mkdirSync, openSync } from 'node:fs';
import { constants as system } from 'node:os';
import { join } from 'node:path';
import { onExit } from 'signal-exit';
import { dataFolder } from '../interpreter.js';

/** The file is opened without blocking, since a named pipe in its place would otherwise hang every verb. */
const APPENDING = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NONBLOCK;

function append(entry: object): void {
  mkdirSync(dataFolder(), { recursive: true, mode: 0o700 });
  const file = openSync(join(dataFolder(), 'audit.jsonl'), APPENDING, 0o600);
  try {
    fchmodSync(file, 0o600);
    // The entry is a single write, so that the lines of calls that end together do not mix.
    appendFileSync(file, `${JSON.stringify(entry)}\n`);
  } finally {
    closeSync(file);
  }
}

/** Appends this call to `audit.jsonl` as the process ends, however it ends. */
export async function auditThisCall(): Promise<void> {
  const typed = process.argv.slice(2);
  // Only the verb is known to be no secret until the rest has been masked.
  let argv = typed.slice(0, 1);
  const { PARALLAX_AGENT, PARALLAX_RUN_ID } = process.env;
  onExit((code, signal) => {
    try {
      append({
        startedAt: new Date(performance.timeOrigin).toISOString(),
        argv,
        exitCode: signal ? 128 + system.signals[signal] : Number(code ?? 0),
        signal,
        durationMs: Math.round(performance.now()),
        agent: PARALLAX_AGENT || null,
        runId: PARALLAX_RUN_ID || null,
        pid: process.pid,
      });
    } catch {
      // A full disk or a read-only folder is no reason to fail the verb.
    }
  });
  // The masking code is loaded late, so that a bare `--help` does not pay for it.
  if (typed.length > 1) argv = (await import('./masked-arguments.js')).maskedArguments(typed);
}
