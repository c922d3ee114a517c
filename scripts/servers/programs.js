// Installs Postgres, Redis and PgBouncer into a scratch folder. It needs no root, changes no system package and starts no service.
import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { run } from '../support/child.js';
import { scratchFolder } from '../support/cleanup.js';

const PACKAGES = ['postgresql', 'redis-server'];
const PATH = process.env.PATH.split(delimiter);

export const IS_ROOT = process.getuid() === 0;

/** Postgres refuses to run as root, so another user has to reach this folder, and root's TMPDIR may be private. */
export function reachableFolder(name) {
  const folder = scratchFolder(name, IS_ROOT ? '/tmp' : tmpdir());
  chmodSync(folder, 0o755);
  return folder;
}

const find = (program, folders) => folders.map((folder) => join(folder, program)).find(existsSync);
const entriesOf = (folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);

function programsIn(folders, env = {}) {
  const [initdb, postgres, redis] = ['initdb', 'postgres', 'redis-server'].map((program) => find(program, folders));
  if (!initdb || !postgres || !redis) throw new Error('initdb, postgres or redis-server is missing');
  return { initdb, postgres, redis, env: { PATH: process.env.PATH, LC_ALL: 'C', ...env } };
}

async function fromCondaForge(folder) {
  const prefix = join(folder, 'conda');
  await run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', ...PACKAGES]);
  return programsIn([join(prefix, 'bin')]);
}

/** Unpacked, not installed: installing would also start them as services on their usual ports. */
async function unpackFromDebian(folder, packages) {
  const [lists, cache, root] = ['lists', 'cache', 'root'].map((name) => join(folder, name));
  const archives = join(cache, 'archives');
  for (const parent of [lists, archives]) mkdirSync(join(parent, 'partial'), { recursive: true });
  const settings = [`Dir::State::lists=${lists}`, `Dir::Cache=${cache}`, 'Debug::NoLocking=1'];
  const apt = (...args) => run('apt-get', [...settings.flatMap((setting) => ['-o', setting]), '-qq', ...args]);
  await apt('update');
  await apt('install', '--download-only', '--reinstall', '--no-install-recommends', ...packages);
  for (const file of entriesOf(archives).filter((name) => name.endsWith('.deb'))) await run('dpkg', ['-x', file, root]);
  const libraries = ['usr/lib', 'lib'].flatMap((lib) => entriesOf(join(root, lib)));
  return { root, env: { LD_LIBRARY_PATH: libraries.filter((path) => path.includes('-linux-')).join(delimiter) } };
}

async function fromDebian(folder) {
  const { root, env } = await unpackFromDebian(folder, PACKAGES);
  // apt leaves out the dependencies that the system already has, so that is searched too.
  const binaries = [root, '/'].flatMap((base) => [
    ...entriesOf(join(base, 'usr/lib/postgresql')).map((version) => join(version, 'bin')),
    join(base, 'usr/bin'),
  ]);
  return programsIn(binaries, env);
}

function pgBouncerIn(folders, env = {}) {
  const path = find('pgbouncer', folders);
  if (!path) throw new Error('pgbouncer is missing');
  return { path, env };
}

async function pgBouncerFromDebian(folder) {
  const { root, env } = await unpackFromDebian(folder, ['pgbouncer']);
  return pgBouncerIn([join(root, 'usr/sbin')], env);
}

async function installFromFirst(what, sources) {
  const folder = reachableFolder('programs');
  const failures = [];
  for (const [source, install] of sources) {
    try {
      const programs = await install(folder);
      console.error(`Using ${what} from ${source}`);
      return programs;
    } catch (error) {
      failures.push(`${source}: ${error.message}`);
    }
  }
  throw new Error(`${what} could not be installed.\n${failures.join('\n')}`);
}

/** Resolves to the programs' paths, and the environment to run them in. */
export const installPrograms = () =>
  installFromFirst('Postgres and Redis', [
    ['conda-forge', fromCondaForge],
    ["Debian's packages", fromDebian],
    ['PATH', () => programsIn(PATH)],
  ]);

/** Resolves to its path, and the environment to run it in. conda-forge does not have it. */
export const installPgBouncer = () =>
  installFromFirst('PgBouncer', [
    ["Debian's packages", pgBouncerFromDebian],
    ['PATH', () => pgBouncerIn(PATH)],
  ]);
