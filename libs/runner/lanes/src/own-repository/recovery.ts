import { createHash } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { notice } from '#runner/executors';
import type { Git } from '../git/git.js';
import { isMerged } from '../git/history.js';
import type { Job } from '../job.js';
import { listed, short } from '../words.js';
import { recoverFromPowerCut } from './damage.js';
import { openPlain, remove, writePlain } from '../files.js';
import { readRef, readTree } from './git-folder.js';
import { deleteBranch, operationIn, OPERATIONS, readHead, workingHead } from './head.js';
import type { Lane } from './lane.js';
import { Reflog } from './reflog.js';

/** Where an operation puts the changes that it has stashed for its duration. */
const AUTOSTASHES = ['rebase-merge/autostash', 'rebase-apply/autostash', 'MERGE_AUTOSTASH'];

const OPERATION_FILES = [
  ...AUTOSTASHES,
  'REBASE_HEAD',
  'AUTO_MERGE',
  'MERGE_MSG',
  'MERGE_MODE',
  'MERGE_RR',
  ...Object.keys(OPERATIONS),
];

/** Removes files of a disarmed git folder. A path that leads through a file does not exist. */
async function removeFrom({ gitFolder }: Lane, names: string[]): Promise<void> {
  for (const name of names) await remove(join(gitFolder, name)).catch(() => undefined);
}

/** A bisect holds no work. Without its files, it is a detached HEAD like any other. */
async function endBisect(lane: Lane): Promise<void> {
  const files = (await readdir(lane.gitFolder)).filter((name) => name.startsWith('BISECT_'));
  if (files.length) await removeFrom(lane, ['refs/bisect', ...files]);
}

/** An index is a header with the number of its entries, those entries, and a hash of all that, or zeros for the hash. */
async function isSoundIndex(path: string): Promise<boolean> {
  const file = await openPlain(path);
  const bytes = file && (await buffer(file.createReadStream()));
  if (!bytes || bytes.length < 32 || bytes.readUInt32BE(8) === 0) return false;
  return Object.entries({ sha1: 20, sha256: 32 }).some(([algorithm, size]) => {
    const hash = bytes.subarray(-size);
    return !hash.some(Boolean) || hash.equals(createHash(algorithm).update(bytes.subarray(0, -size)).digest());
  });
}

/** An index that is missing, empty or broken has nothing staged, so it is made again from HEAD. No file changes. */
async function mendIndex(lane: Lane): Promise<void> {
  const index = join(lane.gitFolder, 'index');
  if (await isSoundIndex(index)) return;
  await remove(index);
  // It fails on a branch that has no commit, where an empty index is right.
  await lane.inView((view) => view.attempt(['read-tree', 'HEAD'], { env: { GIT_INDEX_FILE: index } }));
}

/** Whether `commit` has all the work of the branch at `tip`: its commits, or copies of them. */
async function includesWorkOf(view: Git, commit: string, tip: string, base: string | undefined): Promise<boolean> {
  return tip === base || (base ? isMerged(view, base, tip, commit) : view.contains(commit, tip));
}

/** Puts the commits that the agent made on another branch, or on none, on the lane's branch, unless that costs it any. */
async function takeHead({ repository, order, run }: Job, lane: Lane, log: Reflog): Promise<void> {
  const { ref, commit } = await workingHead(lane.gitFolder);
  const tip = await readRef(lane.gitFolder, lane.ref);
  if (ref === lane.ref || !commit || !tip) return;
  if (commit !== tip) {
    if (!log.wasMadeHere(commit)) return;
    const base = (await repository.findBranch(order.key))?.base;
    if (!(await lane.inView((view) => includesWorkOf(view, commit, tip, base)))) return;
    await writePlain(join(lane.gitFolder, lane.ref), `${commit}\n`);
    const place = ref?.replace('refs/heads/', '') ?? 'a detached HEAD';
    run.log(notice(`The agent committed on ${place}. That work is now on ${lane.branch}.`));
  }
  if ((await readHead(lane.gitFolder)).commit !== commit) return;
  await lane.attach();
  // A later round would find that branch out of date, or its name taken.
  if (ref && log.wasMadeHere(commit)) await deleteBranch(lane.gitFolder, ref);
}

/** Keeps in the clone the commits that a reset or a checkout has left on no branch. */
async function keepCommitsLeft({ run }: Job, lane: Lane, log: Reflog): Promise<void> {
  const left = log.commitsLeft();
  if (left.length)
    await lane.inView(async (view) => {
      const input = `${left.join('\n')}\n`;
      const lost = await view.lines(['rev-list', '--ignore-missing', '--stdin', '--not', '--branches'], { input });
      for (const commit of left.filter((id) => lost.includes(id)))
        run.log(notice(`The commit ${short(commit)} is on no branch. It is kept as ${await lane.keep(view, commit)}.`));
    });
  await log.markRead();
}

async function takeWork(job: Job, lane: Lane): Promise<void> {
  const log = await Reflog.of(lane.gitFolder);
  await endBisect(lane);
  await takeHead(job, lane, log);
  await lane.collect();
  await keepCommitsLeft(job, lane, log);
  await mendIndex(lane);
}

/** Commits the lane's files as they are, on no branch. Unlike `git add`, these calls start no git in a submodule. */
async function commitFiles(view: Git, parents: string[]): Promise<string> {
  const input = await view.run(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  await view.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
  const options = ['-m', 'Files that a run left unfinished', ...parents.flatMap((parent) => ['-p', parent])];
  return view.run(['commit-tree', ...options, await view.run(['write-tree'])]);
}

/** Checks the lane's branch out. HEAD changes last, so that the next runner repeats what a crash has cut short. */
async function returnToBranch({ repository }: Job, lane: Lane): Promise<void> {
  await readTree(repository, lane.folder, (await readRef(lane.gitFolder, lane.ref))!);
  await removeFrom(lane, OPERATION_FILES);
  await lane.attach();
}

/** Fetches a restored lane's work into the clone, wherever the agent committed it. */
export async function recoverAfterRun(job: Job, lane: Lane): Promise<void> {
  await takeWork(job, lane);
  const { ref, commit } = await readHead(lane.gitFolder);
  if (ref === lane.ref || !commit || operationIn(lane.gitFolder)) return;
  // The `committed` check reports any work that the branch lacks. An agent that only looked at a commit has none.
  const isOwn = (await Reflog.of(lane.gitFolder)).wasMadeHere(commit);
  const tip = (await readRef(lane.gitFolder, lane.ref))!;
  if (isOwn && !(await lane.inView((view) => view.contains(tip, commit)))) return;
  if (!(await lane.state()).uncommitted.length) await returnToBranch(job, lane);
}

/** Undoes an unfinished operation, or a switch away from the branch, once the clone has what that would cost. */
async function undoUnfinishedWork(job: Job, lane: Lane): Promise<string | undefined> {
  const { ref, commit } = await readHead(lane.gitFolder);
  const operation = operationIn(lane.gitFolder);
  if (ref === lane.ref && !operation) return undefined;
  const { uncommitted, branch = 'a detached HEAD' } = await lane.state();
  const detached = ref ? undefined : commit;
  const stashes = await Promise.all(AUTOSTASHES.map((name) => readRef(lane.gitFolder, name)));
  const saved = await lane.inView(async (view) => {
    const last = uncommitted.length ? await commitFiles(view, commit ? [commit] : []) : detached;
    const commits = [last, ...stashes].filter((id) => id !== undefined);
    for (const id of commits) await lane.keep(view, id);
    return commits;
  });
  await returnToBranch(job, lane);
  const found = operation ? `An earlier run left a ${operation} unfinished` : `An earlier run ended on ${branch}`;
  const rest = saved.length
    ? ` What it had is kept as commit ${saved.join(' and ')}: take from there what belongs here.`
    : '';
  const news = `${found}, so the lane was put back on ${lane.branch}.${rest}`;
  job.run.log(notice(news));
  return news;
}

/** Leaves a restored lane on its branch, with no operation under way. Returns what the agent should know of that. */
export async function recoverBeforeRun(job: Job, lane: Lane): Promise<string | undefined> {
  const damage = await recoverFromPowerCut(lane);
  if (damage) job.run.log(notice(damage));
  await takeWork(job, lane);
  const undone = await undoUnfinishedWork(job, lane);
  const aside = await lane.stashAndOtherBranches();
  const reminder = aside.length > 0 && `An earlier run left work that is not on ${lane.branch}, in: ${listed(aside)}.`;
  return [damage, undone, reminder].filter(Boolean).join('\n') || undefined;
}
