import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { messageOf } from '#rules';
import { isWithin } from '#runner/processes';
import { LaneError } from '../errors.js';
import type { Job } from '../job.js';
import { disarmNested } from '../own-repository/disarm.js';
import { gitFolderOf, isRealFolder, remove, writePlain } from '../files.js';
import { writeSubmoduleFolder } from '../own-repository/git-folder.js';
import { withView } from '../own-repository/view.js';
import { short } from '../words.js';
import { sourceOfClone, sourcesIn, type Source } from './sources.js';
import { SubmoduleStore } from './store.js';
import { submodulesOf, treeOf, type Tree } from '../git/tree.js';

const MOST_SUBMODULES = 500;

/** In a submodule's git folder while its files are being written, so that a crash does not leave them as an agent's work. */
const UNFINISHED = 'parallax-unfinished';

export interface Filling {
  /** The submodules that have their files, by their paths from the top. */
  filled: string[];
  gaps: string[];
}

const ownGitFolder = (top: string, folder: string) => gitFolderOf(folder, [top]);

class SubmoduleFiller implements Filling {
  readonly filled: string[] = [];
  readonly gaps: string[] = [];

  constructor(
    private readonly job: Job,
    private readonly store: SubmoduleStore,
    private readonly top: string,
  ) {}

  async fillAll(folder: string, tree: Tree, sources: Map<string, Source>): Promise<void> {
    for (const { path, id } of submodulesOf(tree)) {
      const place = join(folder, path);
      const source = sources.get(path);
      if (source?.isSkipped || !isWithin(place, folder) || !(await isRealFolder(place))) continue;
      if (this.filled.length + this.gaps.length >= MOST_SUBMODULES) {
        this.gaps[MOST_SUBMODULES] = `Only the first ${MOST_SUBMODULES} submodules are filled.`;
        return;
      }
      try {
        await this.fill(place, id, source);
      } catch (error) {
        this.job.signal.throwIfAborted();
        this.gaps.push(
          `The submodule ${relative(this.top, place)} could not be set to ${short(id)}: ${messageOf(error)}`,
        );
      }
    }
  }

  /** The commit of a submodule that holds nothing which the store lacks. Undefined for one with an agent's work. */
  async headIfUnchanged(folder: string, gitFolder: string): Promise<string | undefined> {
    const status = ['status', '-z', '--porcelain=v2', '--branch', '--ignore-submodules=all'];
    const entries = await withView(this.job, folder, gitFolder, (git) => git.lines(status));
    const head = entries.find((entry) => entry.startsWith('# branch.oid '))?.split(' ')[2];
    const isClean = entries.every((entry) => entry.startsWith('# '));
    return isClean && head && /^\w+$/.test(head) && (await this.store.has(head)) ? head : undefined;
  }

  private async fill(folder: string, commit: string, source: Source | undefined): Promise<void> {
    const { store, top } = this;
    const { repository } = this.job;
    const existing = await ownGitFolder(top, folder);
    const isTaken = (await store.has(commit)) || (!!existing && (await store.take(commit, folder, existing)));
    if (!isTaken && !source)
      throw new LaneError("The base's .gitmodules does not list it, so the runner fetches nothing for it.");
    if (!isTaken && source) await store.obtain(commit, source);

    if (!existing && (await readdir(folder)).length) throw new LaneError('Its folder holds other files.');
    const gitFolder = existing ?? join(folder, '.git');
    const isUnfinished = !existing || !existsSync(join(gitFolder, 'HEAD')) || existsSync(join(gitFolder, UNFINISHED));
    const head = isUnfinished ? undefined : await this.headIfUnchanged(folder, gitFolder);
    if (isUnfinished || (head && head !== commit)) {
      if (existing) await disarmNested(repository, gitFolder, folder);
      await writePlain(join(gitFolder, UNFINISHED), '');
      await remove(join(gitFolder, 'index.lock'));
      await writeSubmoduleFolder(repository, gitFolder, { folder, url: source?.url });
      await writePlain(join(gitFolder, 'HEAD'), `${commit}\n`);
      await store.checkOut(commit, folder, gitFolder, source?.url).catch(async (error: unknown) => {
        if (!existing) for (const name of await readdir(folder)) await remove(join(folder, name));
        throw error;
      });
      await remove(join(gitFolder, UNFINISHED));
    }
    this.filled.push(relative(top, folder));

    const tree = await treeOf(store.git, commit);
    if (!submodulesOf(tree).length) return;
    if (source) await store.obtain(source.commit, source);
    const sources = source && (await sourcesIn(repository, store.git, await treeOf(store.git, source.commit), source));
    await this.fillAll(folder, tree, sources ?? new Map<string, Source>());
  }
}

/**
 * Gives each submodule of the checkout its files, unless it holds an agent's work. The runner fetches only from where
 * `base` and the clone say. Of the `earlier` ones, it removes those that the tree no longer has.
 */
export async function fillSubmodules(
  job: Job,
  folder: string,
  tree: Tree,
  base: Tree,
  earlier: string[],
): Promise<Filling> {
  if (!submodulesOf(tree).length && !earlier.length) return { filled: [], gaps: [] };
  const { repository } = job;
  const filler = new SubmoduleFiller(job, await SubmoduleStore.open(job), folder);
  await filler.fillAll(
    folder,
    tree,
    await sourcesIn(repository, repository.git, base, sourceOfClone(repository, base)),
  );
  for (const path of earlier) {
    const isKept = tree.entries.some((entry) => isWithin(entry.path, path) || isWithin(path, entry.path));
    const gitFolder = isKept ? undefined : await ownGitFolder(folder, join(folder, path));
    if (gitFolder && (await filler.headIfUnchanged(join(folder, path), gitFolder))) await remove(join(folder, path));
  }
  return { filled: filler.filled, gaps: filler.gaps };
}

/** Copies into the store the submodule commits that `commit` names and only the lane has, so that they outlast the lane. */
export async function collectSubmodules(job: Job, lane: string, commit: string): Promise<void> {
  const top = await treeOf(job.repository.git, commit);
  if (!submodulesOf(top).length) return;
  const store = await SubmoduleStore.open(job);
  const collect = async (folder: string, tree: Tree): Promise<void> => {
    for (const { path, id } of submodulesOf(tree)) {
      const place = join(folder, path);
      const gitFolder = await ownGitFolder(lane, place);
      if (gitFolder && ((await store.has(id)) || (await store.take(id, place, gitFolder))))
        await collect(place, await treeOf(store.git, id));
    }
  };
  await collect(lane, top);
}
