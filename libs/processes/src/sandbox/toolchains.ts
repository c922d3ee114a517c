import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { realPathOf } from './paths.js';

/**
 * What a toolchain keeps beside its `bin`. They are named one by one, because the folder above a `bin` may also hold
 * logins, as `~/.cargo` and `~/.local` do, or be a project with its `.env`.
 */
const BESIDE_BIN = [
  ...['bin', 'lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'],
  // Version managers: pyenv, rbenv, asdf, mise and Volta.
  ...['shims', 'versions', 'version', 'installs', 'plugins', 'pyenv.d', 'rbenv.d', 'tools'],
  // A JDK.
  ...['conf', 'release'],
];

/** Beside the `bin` of Go, which its `VERSION` tells from a project's. */
const OF_GO = ['VERSION', 'go.env', 'pkg', 'src'];

/** What a version manager reads from the home folder, by the name of its own folder. */
const IN_HOME: Record<string, string[]> = {
  '.cargo': ['.rustup'],
  '.asdf': ['.tool-versions'],
  mise: ['.tool-versions'],
};

/** A folder of programs, with the rest of the toolchain that it belongs to. */
function withToolchain(folder: string, home: string): string[] {
  const root = dirname(folder);
  if (root === home || !['bin', 'shims', 'condabin'].includes(basename(folder))) return [folder];
  const beside = [
    ...BESIDE_BIN,
    ...(existsSync(join(root, 'VERSION')) && existsSync(join(root, 'pkg/tool')) ? OF_GO : []),
  ];
  return [
    folder,
    ...beside.map((name) => join(root, name)),
    ...(IN_HOME[basename(root)] ?? []).map((name) => join(home, name)),
  ];
}

/** A program or script, and what its real place shows that it needs. */
export function needsOfProgram(path: string, home: string): string[] {
  const real = realPathOf(path);
  if (!real || !statSync(real).isFile()) return [];
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  return [
    path,
    real,
    ...(packages ? [packages] : basename(dirname(real)) === 'bin' ? withToolchain(dirname(real), home) : []),
  ];
}

/** Something that was installed a moment ago is found within this time. */
const known = new LRUCache<string, string[]>({ max: 50, ttl: 30_000 });

/** What the programs on a `PATH` need in order to run, of that which `isHidden`. */
export function toolchainsOn(searchPath: string, home: string, isHidden: (path: string) => boolean): string[] {
  const folders = searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .flatMap((folder) => [folder.replace(/\/+$/, ''), realPathOf(folder) ?? []].flat())
    // The home folder itself on the PATH is no reason to show it.
    .filter(
      (folder) => folder !== home && isHidden(folder) && statSync(folder, { throwIfNoEntry: false })?.isDirectory(),
    );
  const key = [home, ...folders].join(delimiter);
  const found =
    known.get(key) ??
    folders.flatMap((folder) => {
      const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
      return [...withToolchain(folder, home), ...links.flatMap(({ name }) => needsOfProgram(join(folder, name), home))];
    });
  known.set(key, [...new Set(found)], { noUpdateTTL: true });
  return known.get(key) ?? found;
}
