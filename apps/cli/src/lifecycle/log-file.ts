import { copyFileSync, fstatSync, mkdirSync, openSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';

const LARGEST_LOG = 10 * 1024 * 1024;
const MEASURE_EVERY_MS = 5000;

/** The log takes a background process's stdout and stderr, so it also holds what Node prints in a crash. */
export const logPath = (dataDir: string) => join(dataDir, 'parallax.log');

const statOf = (dataDir: string) => statSync(logPath(dataDir), { throwIfNoEntry: false });

export const logSize = (dataDir: string) => statOf(dataDir)?.size ?? 0;

export function openLog(dataDir: string): number {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  return openSync(logPath(dataDir), 'a', 0o600);
}

/** The last lines, of those written since the log had the size `since`. */
export function logTail(dataDir: string, most: number, since = 0): string {
  const log = statOf(dataDir) ? readFileSync(logPath(dataDir)) : Buffer.alloc(0);
  const text = log.subarray(since <= log.length ? since : 0).toString();
  return text.trim().split('\n').slice(-most).join('\n');
}

export function isWritingToLog(dataDir: string): boolean {
  const [log, stdout] = [statOf(dataDir), fstatSync(1)];
  return log?.ino === stdout.ino && log.dev === stdout.dev;
}

/** Copies and empties the log, since stdout cannot be reopened. Writes are synchronous, so no line is lost between. */
export function rotateLog(dataDir: string, largest = LARGEST_LOG): void {
  if (logSize(dataDir) <= largest) return;
  try {
    copyFileSync(logPath(dataDir), `${logPath(dataDir)}.1`);
  } finally {
    // On a full disk, losing the old lines is what makes room.
    truncateSync(logPath(dataDir));
  }
}

/** Rotates the log on a timer and also right now, which bounds the log of a service that dies at each start. */
export function keepLogBounded(dataDir: string): void {
  if (!isWritingToLog(dataDir)) return;
  const rotate = () => {
    try {
      rotateLog(dataDir);
    } catch {
      // The error cannot be reported, since the log is the only place for it.
    }
  };
  rotate();
  setInterval(rotate, MEASURE_EVERY_MS).unref();
}
