import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '#rules';
import type { RunContext } from '../executor.js';
import { warning } from '../run-helpers.js';
import type { CliAgent } from './coding-agent.js';

function scratchFolderOf({ request: { runId, scratchRoot = tmpdir() } }: RunContext): string {
  return join(scratchRoot, `parallax-run-${createHash('sha256').update(runId).digest('hex').slice(0, 16)}`);
}

export async function removeScratchFolder(run: RunContext): Promise<void> {
  await rm(scratchFolderOf(run), { recursive: true, force: true }).catch((error: unknown) =>
    run.log(warning(`The run's scratch folder could not be removed: ${messageOf(error)}`)),
  );
}

/**
 * A resumed run stays where its work is, even if the agent's `cwd` has changed.
 * With no folder of its own, a run gets an empty one: the runner's may hold its keys.
 */
export async function folderOf(agent: CliAgent, run: RunContext): Promise<string> {
  const { cwd, earlierFolder, attempt } = run.request;
  const given = cwd ?? (earlierFolder && existsSync(earlierFolder) ? earlierFolder : agent.cwd);
  if (given) return realpath(given).catch(() => resolve(given));
  const folder = scratchFolderOf(run);
  if (!attempt) await removeScratchFolder(run);
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  await mkdir(folder, { recursive: Boolean(attempt), mode: 0o700 });
  return realpath(folder);
}
