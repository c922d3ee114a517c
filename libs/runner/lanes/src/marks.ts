// Small files beside a lane or a checkout, where its agent cannot write.
import { existsSync } from 'node:fs';
import { appendFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { syncFolder } from '#platform/config';

export const usedMark = (folder: string) => `${folder}.used`;
export const keptMark = (folder: string) => `${folder}.keep`;

/** When an agent last started there. The mark outlasts a folder that was freed, and says that the lane is this runner's. */
export const lastUsed = (folder: string) =>
  stat(usedMark(folder)).then(
    ({ mtimeMs }) => mtimeMs,
    () => undefined,
  );

export async function markUsed(folder: string): Promise<number> {
  await writeFile(usedMark(folder), 'An agent last started in the folder when this file was written.\n');
  return (await stat(usedMark(folder))).ctimeMs;
}

/**
 * Returns a time that is later than the change time of every file so far, and no later than that of any file to come.
 * A file system's clock moves in steps, so it waits for the next one.
 */
export async function markAgentStart(folder: string): Promise<number> {
  const before = await markUsed(folder);
  for (;;) {
    const now = await markUsed(folder);
    if (now !== before) return now;
    await setTimeout(1);
  }
}

/** The clean-up leaves the folder from now on, also after a power cut. */
export async function markKept(folder: string, why: string): Promise<void> {
  await appendFile(keptMark(folder), `${why}\nDelete this file to let the clean-up remove the folder.\n`, {
    flush: true,
  });
  await syncFolder(dirname(folder));
}

export const isMarkedKept = (folder: string) => existsSync(keptMark(folder)) && existsSync(folder);
