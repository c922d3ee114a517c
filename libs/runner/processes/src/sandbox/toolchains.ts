import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { realPathOf } from './paths.js';

/**
 * What a toolchain keeps beside its `bin`. They are named one by one, because the folder above a `bin` may also hold
 * logins, as `~/.cargo` and `~/.local` do, or be a project with its `.env`.
 */
const BESIDE_BIN = [
  'bin',
  'lib',
  'lib64',
  'libexec',
  'include',
  'pyvenv.cfg',
  // Version managers: pyenv, rbenv, asdf, mise and Volta.
  'shims',
  'versions',
  'version',
  'installs',
  'plugins',
  'pyenv.d',
  'rbenv.d',
  'tools',
  // A JDK.
  'conf',
  'release',
];

/** What Go keeps beside its `bin`. Its `VERSION` file tells that folder from a project's. */
const OF_GO = ['VERSION', 'go.env', 'pkg', 'src'];

/** What a version manager reads from the home folder, by the name of its own folder. */
const IN_HOME: Record<string, string[]> = {
  '.cargo': ['.rustup'],
  '.asdf': ['.tool-versions'],
  mise: ['.tool-versions'],
};

export const CERTIFICATE_VARIABLES =
  /^((NIX_)?SSL_CERT_FILE|SSL_CERT_DIR|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT|CARGO_HTTP_CAINFO)$/;

/** Variables that name a toolchain which need not be on the `PATH`. */
const TOOLCHAIN_ROOTS = ['JAVA_HOME', 'MAVEN_HOME', 'GOROOT'];

/** Where uv keeps the Pythons that it has installed. None of them need be on the `PATH`. */
const PYTHONS_OF_UV = '.local/share/uv/python';

const entriesOf = (folder: string) =>
  statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [];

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
  if (packages) return [path, real, packages];
  const folder = dirname(real);
  if (basename(folder) !== 'bin') return [path, real];
  return [path, real, ...withToolchain(folder, home), ...pythonOf(folder, home)];
}

/** A tool that pipx or uv has installed lives in a virtual environment, whose Python is elsewhere. */
function pythonOf(folder: string, home: string): string[] {
  const python = join(folder, 'python');
  return existsSync(join(folder, '../pyvenv.cfg')) && dirname(realPathOf(python) ?? python) !== folder
    ? needsOfProgram(python, home)
    : [];
}

/** What the environment tells programs to read. */
export const namedByVariables = (env: NodeJS.ProcessEnv, home: string) =>
  Object.entries(env).flatMap(([name, path = '']) => {
    if (!isAbsolute(path)) return [];
    if (TOOLCHAIN_ROOTS.includes(name)) return withToolchain(join(path, 'bin'), home);
    if (name === 'RUSTUP_HOME') return ['toolchains', 'settings.toml'].map((entry) => join(path, entry));
    return CERTIFICATE_VARIABLES.test(name) ? [path, realPathOf(path) ?? path] : [];
  });

/** Each Python is listed separately, so that uv can still install another beside them. */
const pythonsOfUv = (home: string) =>
  entriesOf(join(home, PYTHONS_OF_UV)).flatMap(({ name }) =>
    name.startsWith('.') ? [] : join(home, PYTHONS_OF_UV, name),
  );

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
      const links = entriesOf(folder).filter((entry) => entry.isSymbolicLink());
      return [...withToolchain(folder, home), ...links.flatMap(({ name }) => needsOfProgram(join(folder, name), home))];
    });
  known.set(key, [...new Set(found)], { noUpdateTTL: true });
  return [...(known.get(key) ?? found), ...pythonsOfUv(home)];
}
