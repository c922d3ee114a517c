import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readPlain, remove, writePlain } from '../files.js';
import { packedRefs, readRef, writePackedRefs } from './git-folder.js';
import { Reflog } from './reflog.js';

/** The file or folder by which git knows that an operation has stopped half way. The first that exists names it. */
export const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply/applying': 'git am',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'series of cherry-picks or reverts',
};

export const operationIn = (gitFolder: string) =>
  Object.entries(OPERATIONS).find(([file]) => existsSync(join(gitFolder, file)))?.[1];

export interface Head {
  /** A full ref name. Undefined when it is detached. */
  ref: string | undefined;
  /** Undefined on a branch that has no commit. */
  commit: string | undefined;
}

/** Git allows no part of a ref's name to begin with a dot, so the name cannot lead out of `refs/heads`. */
const BRANCH = /^(?:ref: )?(refs\/heads(?:\/[^\s./\0][^\s/\0]*)+)\n?$/;

export async function readHead(gitFolder: string): Promise<Head> {
  const ref = BRANCH.exec((await readPlain(join(gitFolder, 'HEAD'))) ?? '')?.[1];
  return { ref, commit: await readRef(gitFolder, ref ?? 'HEAD') };
}

/** Where the agent was working. During a rebase that is not HEAD, but what is being rebased. */
export async function workingHead(gitFolder: string): Promise<Head> {
  for (const folder of ['rebase-merge', 'rebase-apply']) {
    const commit = await readRef(gitFolder, `${folder}/orig-head`);
    if (commit) return { commit, ref: BRANCH.exec((await readPlain(join(gitFolder, folder, 'head-name'))) ?? '')?.[1] };
  }
  return readHead(gitFolder);
}

/** For a disarmed git folder. */
export async function deleteBranch(gitFolder: string, ref: string): Promise<void> {
  const packed = await packedRefs(gitFolder);
  if (packed.delete(ref)) await writePackedRefs(gitFolder, packed);
  await remove(join(gitFolder, ref));
  await remove(join(gitFolder, 'logs', ref)).catch(() => undefined);
}

/** Brings back a branch that was renamed or deleted in a disarmed git folder, at its last commit, or else at `agreed`. */
export async function restoreBranch(gitFolder: string, ref: string, agreed: string): Promise<void> {
  if (await readRef(gitFolder, ref)) return;
  const [head, log] = [await workingHead(gitFolder), await Reflog.of(gitFolder)];
  const successor = head.commit && log.wasMadeHere(head.commit) ? head.commit : undefined;
  const last = head.ref === ref ? log.lastCommit() : log.lastCommitOn(ref.replace('refs/heads/', ''));
  // Git cannot have both `a` and `a/b`.
  if (head.ref && head.commit && (ref.startsWith(`${head.ref}/`) || head.ref.startsWith(`${ref}/`))) {
    await writePlain(join(gitFolder, 'HEAD'), `${head.commit}\n`);
    await deleteBranch(gitFolder, head.ref);
  }
  await writePlain(join(gitFolder, ref), `${successor ?? last ?? agreed}\n`);
}
