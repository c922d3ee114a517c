import type { Git } from './git.js';

/** Git's config by name. Of a name that is set several times, the last value counts. */
export type Settings = ReadonlyMap<string, string>;

export type Setting = [name: string, value: string];

/** Reads one entry of `git config -z --list`. */
export function settingOf(entry: string): Setting {
  const [name = '', ...lines] = entry.split('\n');
  return [name, lines.length ? lines.join('\n') : 'true'];
}

export const parseSettings = (output: string): Settings => new Map(output.split('\0').filter(Boolean).map(settingOf));

/** Reads the text of a config file that an agent may have written. Its includes are not followed. */
export async function parseConfig(git: Git, input = ''): Promise<Settings> {
  return parseSettings((await git.attempt(['config', '--file=-', '--no-includes', '-z', '--list'], { input })).stdout);
}

const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

export function configText(settings: Setting[]): string {
  const lines = settings.map(([name, value]) => {
    const [section, ...middle] = name.split('.');
    const key = middle.pop();
    return `[${section}${middle.length ? ` ${quoted(middle.join('.'))}` : ''}]\n\t${key} = ${quoted(value)}\n`;
  });
  return lines.join('');
}

/** The variables that give one git call these settings, over those of every config file. */
export function withSettings(settings: Setting[]): Record<string, string> {
  const env: Record<string, string> = { GIT_CONFIG_COUNT: String(settings.length) };
  settings.forEach(([name, value], index) => {
    env[`GIT_CONFIG_KEY_${index}`] = name;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  });
  return env;
}

/** The command of Git LFS's filter, if the user's git has that switched on. */
export function lfsFilter(settings: Settings): string | undefined {
  const theirs = settings.get('filter.lfs.process') || settings.get('filter.lfs.smudge');
  return theirs ? `git-lfs filter-process${theirs.includes('--skip') ? ' --skip' : ''}` : undefined;
}

/**
 * The variables for git calls on files that an agent wrote. A filter or merge driver runs among those files, and may be one
 * of them, so all are switched off but Git LFS. That runs in `gitFolder`, where no `.lfsconfig` of an agent's can steer it.
 */
export function safeDrivers(settings: Settings, gitFolder: string, more: Setting[] = []): Record<string, string> {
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
