import { lstat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Git } from '../git/git.js';
import { entriesBelow, remove, writePlain } from '../files.js';
import { readRef } from './git-folder.js';
import type { Lane } from './lane.js';
import { Reflog } from './reflog.js';

const MOST_TRIED = 20;

/** Whether the commit is there, with all the commits and files that it adds to `known`. */
async function isWhole(view: Git, commit: string, known: string): Promise<boolean> {
  return (await view.attempt(['rev-list', '--objects', '--quiet', commit, '--not', known, '--'])).code === 0;
}

/**
 * A power cut can leave the agent's last commits as empty files, on which every git command fails. This puts the branch
 * of a restored lane back on its last whole commit, and changes no file. Returns what the agent should know of that.
 */
export async function recoverFromPowerCut(lane: Lane): Promise<string | undefined> {
  const { gitFolder, ref } = lane;
  const [agreed, tip] = [await lane.agreed(), await readRef(gitFolder, ref)];
  if (!agreed || !tip || tip === agreed) return undefined;
  const empty: string[] = [];
  for await (const { path, entry } of entriesBelow(join(gitFolder, 'objects')))
    if (entry.isFile() && !(await lstat(path)).size) empty.push(relative(gitFolder, path));
  if (!empty.length) return undefined;
  // Git takes an empty file for the object, and never writes that again.
  const removeEmpty = (folder: string) => Promise.all(empty.map((name) => remove(join(folder, name))));
  const earlier = (await Reflog.of(gitFolder, ref)).newestFirst().slice(0, MOST_TRIED);
  const whole = await lane.inView(async (view) => {
    await removeEmpty(view.folder);
    if (await isWhole(view, tip, agreed)) return tip;
    for (const commit of earlier)
      if ((await isWhole(view, commit, agreed)) && (await view.contains(commit, agreed))) return commit;
    return agreed;
  });
  if (whole !== tip) {
    await remove(join(gitFolder, 'index'));
    await writePlain(join(gitFolder, ref), `${whole}\n`);
  }
  await removeEmpty(gitFolder);
  if (whole === tip) return undefined;
  return `The commit ${tip} was damaged, so ${lane.branch} is back at ${whole}. The files are as they were.`;
}
