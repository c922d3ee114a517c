import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { packagePath } from '#platform/config';
import { lastPartsOf, normalizeName, plainRemote } from '#rules';
import { typedPath } from '../invocation.js';
import { flagIn, INIT_SOURCES, projectFlagsOf } from '../source-flags.js';
import type { InitOptions } from './setup.js';

function askGit(folder: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync('git', ['-C', folder, ...args], { encoding: 'utf8' });
  return status === 0 ? stdout.replace(/\n$/, '') : undefined;
}

/** The top of the git repository that the folder is in, if any. */
export const topOf = (folder: string) => askGit(folder, 'rev-parse', '--show-toplevel');

/** The remote's URL without its user name and password, if it can name an `owner/repo`. */
export const remoteOf = (folder: string, remote = 'origin') =>
  plainRemote(askGit(folder, 'config', '--get', `remote.${remote}.url`) ?? '');

/** What the flags that name projects say should be watched, such as `acme/shop`. */
export const flaggedProjects = (options: InitOptions) =>
  INIT_SOURCES.flatMap((source) =>
    (flagIn<string[]>(options, projectFlagsOf(source).sources) ?? [])
      .flatMap((list) => list.split(','))
      .map((typed) => source.watching.summaryOf(source.watching.parse(typed.trim())?.filters ?? {})),
  );

/**
 * The clone that `init` was run in, unless the flags are about something else. Parallax's own clone and a home folder that
 * is kept in git are passed over, since people run `init` there without meaning agents to work on them.
 */
export function currentClone(options: InitOptions): string | undefined {
  const top = options.template ? undefined : topOf(typedPath('.'));
  if (!top || [packagePath(), homedir()].some((folder) => topOf(folder) === top && realpathSync(folder) === top))
    return undefined;
  const flagged = flaggedProjects(options).map(normalizeName);
  return !flagged.length || flagged.includes(normalizeName(lastPartsOf(remoteOf(top) ?? ''))) ? top : undefined;
}
