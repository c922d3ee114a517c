import { posix } from 'node:path';
import { CI_FILES } from '#rules';
import type { Git } from '../git/git.js';
import type { RepositoryConfig } from '../repository-config.js';
import { hasOtherSettings, isInNewFolder, MIXED_FILES, TOOL_FILES } from './gate-definitions.js';
import { scriptsIn, scriptsRunBy } from './package-scripts.js';

/** Returns the checkout's top folder, and each folder that the command changes to. */
export function foldersOf(command: string): string[] {
  const folders = ['.'];
  for (const [, folder = ''] of command.matchAll(/\bcd\s+["']?([^\s;&|)"']+)/g))
    folders.push(posix.join('.', folder), posix.join(folders.at(-1)!, folder));
  return folders.filter((folder) => !folder.startsWith('..'));
}

/** Every word of a command that could be a path. */
export function pathsIn(command: string): string[] {
  const quoted = [...command.matchAll(/"([^"]+)"|'([^']+)'/g)].map(([, double, single]) => double ?? single ?? '');
  const words = [...command.replace(/\$\{?PWD\}?|\$\(pwd\)/g, '.').split(/[\s;&|<>()=`"']+/), ...quoted];
  return foldersOf(command).flatMap((folder) => words.map((word) => posix.join(folder, word)));
}

/** A folder that a command names, as in `eslint src`, is what it checks, and not part of the check. */
async function filesAmong(git: Git, base: string, candidates: string[]): Promise<string[]> {
  const paths = new Set(candidates.filter((path) => !/^\.\.?(\/|$)|\/$/.test(path)));
  if (!paths.size) return [];
  const entries = await git.cachedEntries(['--literal-pathspecs', 'ls-tree', '-z', base, '--', ...paths]);
  return entries.flatMap((entry) => /^\d+ blob \w+\t(.+)/s.exec(entry)?.[1] ?? []).filter((path) => paths.has(path));
}

/** What the config lists, and what its commands come to in `base`. */
async function protectionOf(git: Git, { protect = [], setup = '', gates = {} }: RepositoryConfig, base: string) {
  const commands = [setup, ...Object.values(gates)];
  const packages = [];
  for (const folder of new Set(commands.flatMap(foldersOf))) {
    const there = commands.filter((command) => foldersOf(command).includes(folder));
    packages.push(await scriptsRunBy(git, base, folder, there));
  }
  return {
    files: await filesAmong(git, base, [...commands.flatMap(pathsIn), ...packages.flatMap(({ programs }) => programs)]),
    globs: protect.filter((glob) => !glob.startsWith('!')),
    exceptions: protect.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)),
    packages: packages.filter(({ scripts }) => scripts.size > 0),
  };
}

const hasGates = ({ gates = {} }: RepositoryConfig) => Object.keys(gates).length > 0;

const asGlob = (glob: string) => `:(glob)${glob}`;

const scriptOf = (manifest: string, name: string) => `the script "${name}" of ${manifest}`;

/** Lists what is protected, in words for the agent's prompt. */
export async function describeProtection(git: Git, config: RepositoryConfig, base: string) {
  const { files, globs, exceptions, packages } = await protectionOf(git, config, base);
  const scripts = packages.flatMap(({ manifest, scripts }) =>
    [...scripts].flatMap(([name, text]) => (text === undefined ? [] : scriptOf(manifest, name))),
  );
  const defaults = hasGates(config) ? ['Makefiles and their like', 'the config of test runners and linters'] : [];
  return { names: [...new Set([...files, ...globs, ...scripts, ...defaults, 'CI files'])], exceptions };
}

export async function changedProtectedPaths(git: Git, config: RepositoryConfig, base: string, commit: string) {
  const { files, globs, exceptions, packages } = await protectionOf(git, config, base);
  const diff = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', '--ignore-submodules=none', base, commit, '--'];
  const changedAmong = (pathspecs: string[]) =>
    git.lines([...diff, ...pathspecs, ...exceptions.map((glob) => `:(glob,exclude)${glob}`)]);

  const pathspecs = [...files.map((file) => `:(literal)${file}`), ...[...globs, ...CI_FILES].map(asGlob)];
  const defaults = [...TOOL_FILES, ...MIXED_FILES].map(asGlob);
  // Most work touches none of these, which one call shows. `MIXED_FILES` includes every package's manifest.
  const suspects = await changedAmong([...pathspecs, ...defaults]);
  if (!suspects.length) return [];
  const changed = await changedAmong(pathspecs);
  const changedAmongDefaults = (globs: string[]) => (hasGates(config) ? changedAmong(globs.map(asGlob)) : []);
  for (const path of await changedAmongDefaults(TOOL_FILES))
    if (!changed.includes(path) && !(await isInNewFolder(git, base, path))) changed.push(path);
  for (const path of await changedAmongDefaults(MIXED_FILES))
    if (!(await isInNewFolder(git, base, path)) && (await hasOtherSettings(git, base, commit, path)))
      changed.push(`the test and lint settings in ${path}`);
  for (const { manifest, scripts } of packages) {
    if (!suspects.includes(manifest)) continue;
    const present = await scriptsIn(git, commit, manifest);
    for (const [name, text] of scripts) if (present.get(name) !== text) changed.push(scriptOf(manifest, name));
  }
  return changed;
}
