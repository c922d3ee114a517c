import { withSettings, type Settings } from './settings.js';

/** The command of Git LFS's filter, if the user's git has that switched on. */
export function lfsFilter(settings: Settings): string | undefined {
  const theirs = settings.get('filter.lfs.process') || settings.get('filter.lfs.smudge');
  return theirs ? `git-lfs filter-process${theirs.includes('--skip') ? ' --skip' : ''}` : undefined;
}

/**
 * The variables for git calls on files that an agent wrote. A filter or merge driver runs among those files, and may be one
 * of them, so all are switched off but Git LFS. That runs in `gitFolder`, where no `.lfsconfig` of an agent's can steer it.
 */
export function safeDrivers(
  settings: Settings,
  gitFolder: string,
  more: [string, string][] = [],
): Record<string, string> {
  const overrides = new Map<string, string>();
  for (const [name, value] of settings) {
    if (/^filter\..+\.(clean|smudge|process)$/.test(name)) overrides.set(name, '');
    if (/^filter\..+\.required$/.test(name)) overrides.set(name, 'false');
    // `true` is the usual way to keep our side, and runs nothing of the agent's.
    if (/^merge\..+\.driver$/.test(name) && value !== 'true') overrides.set(name, 'git merge-file %A %O %B');
  }
  const lfs = lfsFilter(settings);
  if (lfs) {
    const elsewhere = 'unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR; cd "$PARALLAX_LFS_FOLDER" &&';
    overrides.set('filter.lfs.process', `${elsewhere} ${lfs}`).set('filter.lfs.required', 'true');
    overrides.set('safe.bareRepository', 'all');
  }
  return { ...withSettings([...more, ...overrides]), PARALLAX_LFS_FOLDER: gitFolder };
}
