import { appendFile, mkdir, readdir, readFile, readlink, stat, writeFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { expandHome } from '#platform/config';
import { shellWord } from '#rules';
import { isWithin } from '#runner/processes';
import { entriesBelow, openPlain, readPlain } from '../files.js';
import type { Repository } from '../git/repository.js';
import { configText, parseConfig } from '../git/settings.js';

const MOST_HOOK_BYTES = 1024 * 1024;
const MOST_HOOK_FILES = 200;

/** What a lane's `.git` has only while `setup` or its agent is at work, since it can start the agent's files. */
export interface GitExtras {
  /** By their paths below `.git/hooks`, in base64. */
  hooks: Record<string, string>;
  settings: Record<string, string>;
}

async function hooksIn(folder: string): Promise<Record<string, string>> {
  const hooks: Record<string, string> = {};
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  for (const name of names.filter((one) => !one.endsWith('.sample')).slice(0, MOST_HOOK_FILES)) {
    const found = await stat(join(folder, name)).catch(() => undefined);
    // A hook that is not executable is switched off. The files beside hooks, which have other names, may be their helpers.
    const isOff = !!found && !(found.mode & 0o100) && /^[a-z-]+$/.test(name);
    if (found?.isFile() && found.size <= MOST_HOOK_BYTES && !isOff)
      hooks[name] = await readFile(join(folder, name), 'base64');
  }
  return hooks;
}

/** The hooks that apply in the clone. A stranger's work gets no copies, since a hook may hold a token. */
export async function hooksOfClone(
  { git, gitFolder, localSettings }: Repository,
  isUntrusted: boolean,
): Promise<GitExtras> {
  // The runner's own calls set `core.hooksPath`, so only the clone's config file tells.
  const own = new Map(localSettings).get('core.hookspath');
  const folder = own ? resolve(git.folder, expandHome(own)) : join(gitFolder, 'hooks');
  if (isWithin(folder, git.folder) && !isWithin(folder, gitFolder))
    return { hooks: {}, settings: { 'core.hookspath': relative(git.folder, folder) || '.' } };
  return { hooks: isUntrusted ? {} : await hooksIn(folder), settings: {} };
}

/** For a `.git` that has been disarmed, and that no process has had since. Of the same name, the later one counts. */
export async function addExtras(gitFolder: string, ...extras: GitExtras[]): Promise<void> {
  for (const [name, content] of new Map(extras.flatMap(({ hooks }) => Object.entries(hooks)))) {
    await mkdir(join(gitFolder, 'hooks', name, '..'), { recursive: true });
    await writeFile(join(gitFolder, 'hooks', name), content, { encoding: 'base64', mode: 0o755 });
  }
  await mkdir(join(gitFolder, 'hooks'), { recursive: true });
  await appendFile(join(gitFolder, 'config'), configText(extras.flatMap(({ settings }) => Object.entries(settings))));
}

/** The hooks and settings that a lane's `.git` has now. No link is followed, and nothing is run. */
export async function readExtras({ git }: Repository, gitFolder: string): Promise<GitExtras> {
  const hooks: [string, string][] = [];
  for await (const { path, entry } of entriesBelow(join(gitFolder, 'hooks'))) {
    if (hooks.length >= MOST_HOOK_FILES) break;
    const name = relative(join(gitFolder, 'hooks'), path);
    const target = entry.isSymbolicLink() ? resolve(path, '..', await readlink(path)) : undefined;
    // A lane's `.git` keeps no links, so a script starts the file that `setup` linked to.
    if (target) hooks.push([name, Buffer.from(`#!/bin/sh\nexec ${shellWord(target)} "$@"\n`).toString('base64')]);
    const file = await openPlain(path);
    if (file && (await file.stat()).size <= MOST_HOOK_BYTES) hooks.push([name, await file.readFile('base64')]);
    await file?.close();
  }
  const settings = await parseConfig(git, await readPlain(join(gitFolder, 'config')));
  return { hooks: Object.fromEntries(hooks), settings: Object.fromEntries(settings) };
}

const newIn = (after: Record<string, string>, before: Record<string, string>) =>
  Object.fromEntries(Object.entries(after).filter(([name, value]) => before[name] !== value));

export const addedExtras = (before: GitExtras, after: GitExtras): GitExtras => ({
  hooks: newIn(after.hooks, before.hooks),
  settings: newIn(after.settings, before.settings),
});
