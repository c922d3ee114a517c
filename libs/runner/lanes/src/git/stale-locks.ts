import { lstat, rm } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#rules';

const IN_THE_WAY = /Unable to create '(.+\.lock)': File exists/;

/** Git holds the lock of a ref for a moment only. */
const OUR_REFS = /^refs\/(heads\/)?parallax\//;
const OUR_REF_MS = 5000;

/** The user's git takes these too, and may hold them for as long as a fetch or a repack takes. */
const SHARED = ['packed-refs.lock', 'shallow.lock'];
const SHARED_MS = 60 * 60_000;

const changedAt = async (path: string) => (await lstat(path).catch(() => undefined))?.mtimeMs;

/** Whether the lock is out of the way afterwards. The locks of the user's index, config and branches are never touched. */
async function clear(gitFolder: string, lock: string): Promise<boolean> {
  const name = relative(gitFolder, lock);
  const since = await changedAt(lock);
  if (since === undefined) return false;
  const age = Math.max(0, Date.now() - since);
  if (OUR_REFS.test(name)) await sleep(Math.max(0, OUR_REF_MS - age));
  else if (!SHARED.includes(name) || age < SHARED_MS) return false;
  if ((await changedAt(lock)) !== since) return true;
  if (name === 'packed-refs.lock') await rm(join(gitFolder, 'packed-refs.new'), { force: true });
  await rm(lock, { force: true });
  return true;
}

/** Repeats git calls in the clone that failed on a lock which a killed git has left. Each lock is cleared once at most. */
export async function retryAfterStaleLocks<T>(gitFolder: string, work: () => Promise<T>): Promise<T> {
  for (const met = new Set<string>(); ;) {
    try {
      return await work();
    } catch (error) {
      const lock = IN_THE_WAY.exec(messageOf(error))?.[1];
      if (!lock || met.has(lock) || !(await clear(gitFolder, resolve(lock)))) throw error;
      met.add(lock);
    }
  }
}
