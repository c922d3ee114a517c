import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const pending = [];

/** Registers something to undo when the innermost `withCleanup` ends. The latest is undone first. */
export function onCleanup(undo) {
  pending.push(undo);
}

let undoing = Promise.resolve();

/** One at a time, so that a signal in mid-cleanup does not remove a folder under a process that is still stopping. */
function undoDownTo(depth) {
  return (undoing = undoing.then(async () => {
    while (pending.length > depth) {
      try {
        await pending.pop()();
      } catch (error) {
        console.error(`Cleaning up failed: ${error.message}`);
        process.exitCode = 1;
      }
    }
  }));
}

export async function withCleanup(action) {
  const depth = pending.length;
  try {
    return await action();
  } finally {
    await undoDownTo(depth);
  }
}

/** Runs a whole script, and cleans up after it whether it returns, throws or is signalled. */
export async function runScript(main) {
  let isEnding = false;
  const end = async (problem) => {
    if (isEnding) return;
    isEnding = true;
    if (problem) {
      console.error(problem);
      process.exitCode = 1;
    }
    await undoDownTo(0);
    process.exit();
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => end(`Stopped by ${signal}.`));
  process.on('uncaughtException', end);
  await main().then(() => end(), end);
}

export function scratchFolder(name, parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, `parallax-${name}-`));
  onCleanup(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
