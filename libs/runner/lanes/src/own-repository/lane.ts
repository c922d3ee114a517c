import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { LaneError } from '../errors.js';
import { gitFolderOf, isRealFolder, readJson, readPlain, remove, writePlain } from '../files.js';
import type { Folders } from '../folders.js';
import type { Git } from '../git/git.js';
import { takeLfsObjects } from '../git/lfs.js';
import { branchOf, refs } from '../git/refs.js';
import { FETCH } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { keptMark } from '../marks.js';
import { removeRecord, withoutSetupChanges, writeRecord } from '../preparation/record.js';
import { convertWorktree, worktreeRecordOf } from './convert.js';
import { disarm, disarmNestedRepositories } from './disarm.js';
import { lendRefs, makeRepository, readRef, readTree, writeGitFolder } from './git-folder.js';
import { restoreBranch } from './head.js';
import { stateOf, type LaneState } from './state.js';
import { CHECKED_FETCH, withView } from './view.js';

/** It lies beside the lane, where an agent cannot write. */
const recordSchema = z.object({
  /** The git folder of the clone that the lane borrows from. */
  clone: z.string(),
  /** Where the branch was when the lane and the clone last agreed. It tells which of them has moved since. */
  agreed: z.string(),
});

const readLaneRecord = (folder: string) => readJson(`${folder}.json`, recordSchema);

/**
 * A lane's folder, which is a repository of its own that borrows the clone's objects. An agent can write all of it, so git
 * never runs on its `.git`: it is read through a view, and written as plain files once it has been disarmed.
 */
export class Lane {
  readonly gitFolder: string;
  readonly ref: string;
  private readonly pins: string;

  private constructor(
    private readonly repository: Repository,
    private readonly folders: Folders,
    private readonly key: string,
    readonly folder: string,
  ) {
    this.gitFolder = join(folder, '.git');
    this.ref = refs.branch(key);
    this.pins = refs.lentToLane(key);
  }

  /** A lane stays where it is when its repository gets another name in the config. It need not exist yet. */
  static async of(repository: Repository, folders: Folders, key: string): Promise<Lane> {
    for (const folder of await folders.lanesNamed(key)) {
      const isOurs = (await readLaneRecord(folder))?.clone === repository.gitFolder;
      if (isOurs || (await worktreeRecordOf(repository, folder))) return new Lane(repository, folders, key, folder);
    }
    return new Lane(repository, folders, key, folders.lane(repository, key));
  }

  /** Undefined unless the folder is a lane of this clone, which may have been moved, with a `.git` of its own. */
  async agreed(): Promise<string | undefined> {
    const { clone, agreed } = (await readLaneRecord(this.folder)) ?? {};
    const { gitFolder, git } = this.repository;
    return agreed && (clone === gitFolder || (await git.commitOf(`${this.pins}/${agreed}`))) ? agreed : undefined;
  }

  /** Defined for a lane that is still a worktree of the clone. */
  worktreeRecord(): Promise<string | undefined> {
    return worktreeRecordOf(this.repository, this.folder);
  }

  /** Whether a person has told the clean-up to leave it. */
  async isKept(): Promise<boolean> {
    if (await this.isHalfMade()) return false;
    const record = await this.worktreeRecord();
    return existsSync(keptMark(this.folder)) || (!!record && existsSync(join(record, 'locked')));
  }

  /** The id of whoever left the lane half made, moved or removed. Its files are then nobody's work. */
  whoLeftUnfinished(): Promise<string | undefined> {
    return readFile(`${this.folder}.unfinished`, 'utf8').catch(() => undefined);
  }

  async whileUnfinished(holder: string, work: () => Promise<unknown>): Promise<void> {
    await mkdir(dirname(this.folder), { recursive: true, mode: 0o700 });
    await writeFile(`${this.folder}.unfinished`, holder);
    await work();
    await rm(`${this.folder}.unfinished`);
  }

  /** Whether a run left it unfinished with a `.git`, which may hold stashes and branches that the clone lacks. */
  async isHalfMoved(): Promise<boolean> {
    if (!(await this.whoLeftUnfinished()) || (await this.worktreeRecord())) return false;
    return !!(await this.agreed()) && isRealFolder(this.gitFolder);
  }

  /** Whether it was left half made or half removed, so that nothing in it is anybody's work. */
  async isHalfMade(): Promise<boolean> {
    return (await this.whoLeftUnfinished()) !== undefined && !(await this.isHalfMoved());
  }

  /** Whether this data folder has the lane, or a trace of it. */
  async isHere(): Promise<boolean> {
    if (existsSync(this.folder) || (await this.whoLeftUnfinished()) !== undefined) return true;
    return !!(await this.worktreeRecord()) || !!(await this.agreed());
  }

  /** Makes the lane in place of whatever is there. A lane that was only half moved is moved instead. */
  async make(commit: string): Promise<void> {
    if (await this.isHalfMoved()) {
      await this.restore();
      await this.lend(commit);
      return this.moveTo(commit);
    }
    await this.repository.removeFolder(this.folder);
    await writeRecord(this.folder, { isNew: true });
    await makeRepository(this.repository, this.folder, { commit, pins: this.pins, branch: this.ref });
    await this.agreeOn(commit);
  }

  async remove(): Promise<void> {
    await this.repository.removeFolder(this.folder);
    await this.repository.unpin(this.pins);
    await removeRecord(this.folder);
    await remove(`${this.folder}.json`);
  }

  /** Does nothing unless the lane is a worktree of the clone. */
  async convert(): Promise<void> {
    const { repository, folder } = this;
    const record = await this.worktreeRecord();
    const commit = record && (await repository.git.commitOf(this.ref));
    if (!commit || !(await isRealFolder(folder))) return;
    await convertWorktree(repository, { folder, record, commit, branch: this.ref }, async () => {
      if (await this.isKept()) await writePlain(keptMark(folder), '');
      await this.lend(commit);
      await this.agreeOn(commit);
      await disarmNestedRepositories(repository, folder);
    });
  }

  /**
   * Puts the runner's config back, and removes hooks and stale locks. A `.git` that is lost is made anew, and the files are kept.
   * With `nested`, it also disarms the repositories inside the lane, for which it reads every folder.
   */
  async restore({ nested = false } = {}): Promise<void> {
    const { repository, folder, gitFolder, ref } = this;
    await this.convert();
    const agreed = await this.agreed();
    if (!agreed || !(await isRealFolder(folder)))
      throw new LaneError(`${folder} is not a lane of "${repository.name}". Save what it holds, and remove it.`);
    await ((await isRealFolder(gitFolder)) ? disarm(gitFolder) : remove(gitFolder));
    await writeGitFolder(repository, gitFolder);
    // Without a sound HEAD, git would pass over this `.git`, and look for a repository among the agent's files.
    const head = (await readPlain(join(gitFolder, 'HEAD'))) ?? '';
    if (!/^(ref: refs\/heads\/\S+|[0-9a-f]{40}|[0-9a-f]{64})\n?$/.test(head)) await this.attach();
    if (nested) await disarmNestedRepositories(repository, folder);
    await restoreBranch(gitFolder, ref, agreed);
  }

  /** Brings a restored lane's tags and base up to date, and lets it use `commit` from now on. */
  lend(commit: string): Promise<void> {
    return lendRefs(this.repository, this.gitFolder, this.pins, [commit]);
  }

  /** Puts a restored lane's HEAD on its branch, and changes no file. */
  attach(): Promise<void> {
    return writePlain(join(this.gitFolder, 'HEAD'), `ref: ${this.ref}\n`);
  }

  /** Moves the branch and the files to `commit`. The lane must be restored, and hold nothing uncommitted. */
  async moveTo(commit: string): Promise<void> {
    await this.repository.pin(this.pins, [commit]);
    await readTree(this.repository, this.folder, commit);
    await writePlain(join(this.gitFolder, this.ref), `${commit}\n`);
    await this.agreeOn(commit);
  }

  /** Moves the branch, here and in the clone, to a commit that has the same files. Uncommitted work stays. */
  async replaceTip(commit: string): Promise<void> {
    await this.repository.pin(this.pins, [commit]);
    await writePlain(join(this.gitFolder, this.ref), `${commit}\n`);
    await this.collect();
  }

  /** Fetches the lane's new commits into the clone's branch. What somebody else put on that branch is never dropped. */
  async collect(): Promise<void> {
    const { repository, ref } = this;
    const { git } = repository;
    const [agreed, own] = [await this.agreed(), await readRef(this.gitFolder, ref)];
    if (!agreed || !own || own === agreed) return;
    const tip = await git.commitOf(ref);
    if (!tip) return;
    await this.inView((view) => this.fetch(view, own, `${this.pins}/${own}`));
    const isAhead = await git.contains(own, tip);
    if (tip !== agreed && !isAhead) return;
    if (tip !== own) {
      await takeLfsObjects(repository, this.gitFolder, own, tip);
      await repository.assertNotCheckedOut(this.key);
      const updates = [
        `update ${ref} ${own} ${tip}`,
        ...(isAhead ? [] : [`update ${refs.dropped(this.key, tip)} ${tip}`]),
      ];
      await repository.exclusively(() => git.at(git.folder, CHECKED_FETCH).updateRefs(...updates));
    }
    await this.agreeOn(own);
  }

  /** Keeps a commit of the view in the clone, also after the lane is gone. Returns the ref that does so. */
  async keep(view: Git, commit: string): Promise<string> {
    const ref = refs.dropped(this.key, commit);
    await this.fetch(view, commit, ref);
    for (const store of [this.gitFolder, view.folder]) await takeLfsObjects(this.repository, store, commit, this.ref);
    return ref;
  }

  private async fetch({ folder: view }: Git, commit: string, into: string): Promise<void> {
    const { repository } = this;
    await writePlain(join(view, 'refs/wanted'), `${commit}\n`);
    const fetch = [...FETCH, '--', view, `+refs/wanted:${into}`];
    await repository.exclusively(() => repository.git.run(fetch, { env: CHECKED_FETCH }));
  }

  /** Reads the lane's state without changing it, so an agent may be at work meanwhile. */
  async state(): Promise<LaneState> {
    const { repository, folder, gitFolder } = this;
    const record = await this.worktreeRecord();
    const read = (git: Git, at: string, itsGitFolder: string): Promise<LaneState> =>
      stateOf(
        git,
        { folder: at, gitFolder: itsGitFolder, scratch: this.folders.newScratch(repository) },
        async (submodule) => {
          const nested = join(at, submodule);
          const its = await gitFolderOf(nested, record ? [folder, record] : [folder]);
          return !!its && (await this.inView((view) => read(view, nested, its), nested, its)).uncommitted.length > 0;
        },
      ).then((state) => withoutSetupChanges(folder, at, state));
    if (!record) return this.inView((view) => read(view, folder, gitFolder));
    const env = { ...repository.safeDrivers, GIT_DIR: record, GIT_WORK_TREE: folder };
    return read(repository.git.at(repository.git.folder, env), folder, record);
  }

  /** The stash and the other branches of the lane, where they have commits that would be lost with the folder. */
  async stashAndOtherBranches(): Promise<string[]> {
    if (await this.worktreeRecord()) return [];
    const list = ['for-each-ref', '--format=%(objectname) %(refname:short)', 'refs/heads', 'refs/stash'];
    const tips = await this.inView((view) => view.lines(list));
    const input = tips.map((tip) => `${tip}\n`).join('');
    const found = await this.repository.git.lines(['cat-file', '--batch-check=%(objectname)%(rest)'], { input });
    return tips.flatMap((tip, index) => (found[index]?.endsWith(' missing') ? tip.slice(tip.indexOf(' ') + 1) : []));
  }

  get branch(): string {
    return branchOf(this.key);
  }

  /** Lets git read the lane, or a repository inside it. What git writes there is gone afterwards. */
  inView<T>(work: (view: Git) => Promise<T>, folder = this.folder, gitFolder = this.gitFolder): Promise<T> {
    return withView({ repository: this.repository, folders: this.folders }, folder, gitFolder, work);
  }

  private agreeOn(agreed: string): Promise<void> {
    return writePlain(`${this.folder}.json`, JSON.stringify({ clone: this.repository.gitFolder, agreed }), {
      flush: true,
    });
  }
}
