import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { readJson, writePlain } from '../files.js';
import type { Folders } from '../folders.js';
import { refs } from '../git/refs.js';
import type { Repository } from '../git/repository.js';

const DAY_MS = 86_400_000;

/** Each pattern of refs, with the days that one is kept after its lane's branch has gone. */
const LIVES: [pattern: string, days: number][] = [
  [refs.dropped('*', '*'), 90],
  [refs.pushed('*'), 90],
  [refs.fetched('refs/pull/*'), 90],
  // A card that depends on another may still name these commits.
  [refs.retired('*'), 365],
  [refs.fetched(refs.branch('*')), 365],
];

/** Git does not date a ref, so the file records when the clean-up first found each one unused, at its present commit. */
export async function removeUnusedRefs(repository: Repository, folders: Folders, keysInUse: string[]): Promise<void> {
  const file = folders.unusedRefsFile(repository);
  const earlier = (await readJson(file, z.record(z.string(), z.number()))) ?? {};
  const unusedSince: typeof earlier = {};
  for (const [pattern, days] of LIVES) {
    for (const line of await repository.git.lines(['for-each-ref', '--format=%(refname) %(objectname)', pattern])) {
      // The fourth part of the name is the lane's key.
      if (keysInUse.includes(line.split(/[/ ]/)[3]!)) continue;
      const since = earlier[line] ?? Date.now();
      if (Date.now() - since > days * DAY_MS) await repository.updateRefs(`delete ${line}`);
      else unusedSince[line] = since;
    }
  }
  if (!isDeepStrictEqual(earlier, unusedSince)) await writePlain(file, JSON.stringify(unusedSince));
}
