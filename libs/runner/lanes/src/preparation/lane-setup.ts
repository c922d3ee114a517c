import { existsSync } from 'node:fs';
import { lutimes, readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { GateResult } from '#rules';
import { notice, stuckPolicyOf } from '#runner/executors';
import { endProcessesOf, type Leader } from '#runner/processes';
import { LaneError } from '../errors.js';
import { digestOfFile, entriesBelow, gitFolderOf, isRealFolder, readPlain, writePlain } from '../files.js';
import type { Tree } from '../git/tree.js';
import type { Job } from '../job.js';
import { disarm, disarmNested } from '../own-repository/disarm.js';
import { writeGitFolder } from '../own-repository/git-folder.js';
import { withView } from '../own-repository/view.js';
import { SETUP } from '../repository-config.js';
import { runCommand, type Checkout } from './command.js';
import { addedExtras, addExtras, readExtras, type GitExtras } from './hooks.js';
import { digestOfInputs, inputsOf } from './inputs.js';
import { writeRecord, type PreparationRecord } from './record.js';

/** A new folder with more files than this is ignored as a whole. In a smaller one, git still sees the files that an agent adds. */
const MOST_NAMED_FILES = 100;

/** A file's time comes from a clock that is read less often than ours. */
const FILE_CLOCK_LAG_MS = 50;

const STATUS = ['status', '-z', '--porcelain', '--no-renames', '--ignore-submodules=all', '--untracked-files=normal'];

async function ignoreRulesFor(top: string, path: string): Promise<string[]> {
  let paths = path.endsWith('/') ? [] : [path];
  for await (const { path: below, entry } of entriesBelow(join(top, path.replace(/\/$/, '')))) {
    if (!entry.isDirectory()) paths.push(relative(top, below));
    if (paths.length <= MOST_NAMED_FILES && entry.name !== '.git') continue;
    paths = [path];
    break;
  }
  return paths.map((one) => `/${one.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}\n`);
}

/** Runs `setup` in a lane when it is due, and keeps what it does there apart from the agent's work. */
export class LaneSetup {
  private readonly folder: string;
  private readonly gitFolder: string;

  constructor(
    private readonly job: Job,
    private readonly checkout: Checkout,
    private readonly record: PreparationRecord,
  ) {
    this.folder = checkout.folder;
    this.gitFolder = join(checkout.folder, '.git');
  }

  /** Leaves the lane's `.git` with `extras`, and with what `setup` added to it. Undefined if `setup` had no need to run. */
  async run(tree: Tree, extras: GitExtras): Promise<GateResult | undefined> {
    const { job, record, gitFolder } = this;
    const { setup } = job.repository.config;
    const inputs = setup ? await inputsOf(job.repository, tree) : [];
    const digest = async () => {
      const contents = [];
      for (const { path, type, id } of inputs)
        contents.push([path, type === 'commit' ? id : await digestOfFile(join(this.folder, path))]);
      // A stranger's work has a new package cache in each run, which only `setup` can fill.
      const { isUntrusted, runId } = job.run.request;
      return digestOfInputs(job.repository, [contents, record.copied, record.submodules, isUntrusted && runId]);
    };
    let result;
    if (!setup) Object.assign(record, { inputs: undefined, hooks: {}, settings: {} });
    else if (record.inputs && record.inputs === (await digest()) && (await this.isIntact()))
      job.run.log(notice('The set-up is not run again, since its inputs are as they were.'));
    else {
      await addExtras(gitFolder, extras);
      result = await this.runOnce(setup);
      // Taken afterwards, since `setup` may itself write a lockfile.
      if (result.exitCode === 0) record.inputs = await digest();
    }
    record.isNew = false;
    await writeRecord(this.folder, record);
    await addExtras(gitFolder, extras, record);
    return result;
  }

  /** Ends a `setup` that was cut off or has just run, and records what it did to the files. */
  async settle(): Promise<void> {
    const { job, record, folder, gitFolder } = this;
    if (!record.running) return;
    const { runId, leader, before } = record.running;
    if ((await endProcessesOf(runId, stuckPolicyOf(job.run), leader)) === 'stuck')
      throw new DOMException('The set-up could not be ended.', 'AbortError');
    if (!(await isRealFolder(gitFolder))) throw new LaneError(`The set-up has removed or replaced ${gitFolder}.`);
    await disarm(gitFolder);
    await writeGitFolder(job.repository, gitFolder);

    const changed: Record<string, string> = {};
    for (const { top, itsGitFolder, changes } of await this.readChanges()) {
      const rules = [];
      for (const { path, name, isUntracked } of changes) {
        if (before.includes(name)) continue;
        if (isUntracked) rules.push(...(await ignoreRulesFor(top, path)));
        else changed[name] = await digestOfFile(join(folder, name));
      }
      const exclude = join(itsGitFolder, 'info/exclude');
      if (top !== folder) await disarmNested(job.repository, itsGitFolder, top);
      if (rules.length) await writePlain(exclude, `${(await readPlain(exclude)) ?? ''}\n${rules.join('')}`);
    }
    Object.assign(record, { changed, running: undefined });
    await writeRecord(folder, record);
  }

  private async runOnce(setup: string): Promise<GateResult> {
    const { job, record, folder, gitFolder } = this;
    const { isNew } = record;
    const before = [];
    for (const { name } of isNew ? [] : (await this.readChanges()).flatMap(({ changes }) => changes))
      if (record.changed[name] !== (await digestOfFile(join(folder, name)))) before.push(name);
    const [names, extras] = [await readdir(folder), await readExtras(job.repository, gitFolder)];
    const running = { runId: job.run.request.runId, before };
    const noteGate = (leader: Leader) =>
      writeRecord(folder, Object.assign(record, { isNew: false, inputs: undefined, running: { ...running, leader } }));
    try {
      const result = await runCommand({ ...job, noteGate }, this.checkout, [SETUP, setup]);
      const added = addedExtras(extras, await readExtras(job.repository, gitFolder));
      // A `setup` that finds its work done may skip the step that installs hooks.
      record.hooks = { ...record.hooks, ...added.hooks };
      record.settings = { ...record.settings, ...added.settings };
      record.made = (await readdir(folder)).filter((name) => !names.includes(name) || record.made.includes(name));
      if (isNew) await this.trustIndex();
      return result;
    } finally {
      await this.settle();
    }
  }

  /**
   * Git reads anew, at each status, every file that was written in the same second as the index, which in a new lane is
   * most of them. Nobody but `setup` has been here, so that could find no work of an agent's.
   */
  private async trustIndex(): Promise<void> {
    const now = new Date(Date.now() - FILE_CLOCK_LAG_MS);
    if (await isRealFolder(this.gitFolder))
      await lutimes(join(this.gitFolder, 'index'), now, now).catch(() => undefined);
  }

  /** False after a `git clean`, or a reset that took back what `setup` had changed. */
  private async isIntact(): Promise<boolean> {
    const { record, folder } = this;
    for (const [name, digest] of Object.entries(record.changed))
      if (digest !== (await digestOfFile(join(folder, name)))) return false;
    return record.made.every((name) => existsSync(join(folder, name)));
  }

  /** What is uncommitted in the lane and in each of its submodules. A `name` is a path from the lane's top. */
  private async readChanges() {
    const found = [];
    for (const top of ['', ...this.record.submodules].map((path) => join(this.folder, path))) {
      const itsGitFolder = await gitFolderOf(top, [this.folder]);
      if (!itsGitFolder) continue;
      const changes = (await withView(this.job, top, itsGitFolder, (git) => git.lines(STATUS))).map((entry) => {
        const path = entry.slice(3);
        return { path, name: relative(this.folder, join(top, path)), isUntracked: entry.startsWith('??') };
      });
      found.push({ top, itsGitFolder, changes });
    }
    return found;
  }
}
