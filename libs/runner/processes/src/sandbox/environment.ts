import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { shellWord } from '#rules';
import type { ProcessToConfine } from './isolation.js';
import { isWithin } from './paths.js';

/** These variables are unset. Each would name a folder that is hidden, or that unconfined programs use too. */
const STATE_VARIABLES =
  /^(XDG_\w+_(HOME|DIR)|CLAUDE_CONFIG_DIR|(CODEX|CARGO|GRADLE_USER|COREPACK)_HOME|GOPATH|GOCACHE)$/;

const PATH_VARIABLE = 'PARALLAX_PATH';

/**
 * Points a process at its own home, temporary folder and cache. A folder that the config names instead is kept if the
 * process may write it.
 */
export function variablesFor(
  subject: ProcessToConfine,
  { home, tmp, cache }: { home: string; tmp: string; cache: string },
  writable: string[],
  owner: string,
): Record<string, string | undefined> {
  const { env, ownEnv = {} } = subject;
  // These tools keep their settings beside their packages, so a grant of the settings leaves the folder where it is.
  const { read = [], write = [] } = typeof subject.config === 'object' ? subject.config : {};
  const isGranted = (folder: string) => [...read, ...write].some((path) => path.split('/').includes(folder));
  const folders = Object.entries({
    ...Object.fromEntries(Object.keys(env).flatMap((name) => (STATE_VARIABLES.test(name) ? [[name, undefined]] : []))),
    HOME: home,
    TMPDIR: tmp,
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, 'npm'),
    npm_config_store_dir: join(cache, 'pnpm'),
    PIP_CACHE_DIR: join(cache, 'pip'),
    YARN_CACHE_FOLDER: join(cache, 'yarn'),
    YARN_GLOBAL_FOLDER: join(cache, 'yarn-global'),
    BUN_INSTALL_CACHE_DIR: join(cache, 'bun'),
    NUGET_PACKAGES: join(cache, 'nuget'),
    GOMODCACHE: join(cache, 'go'),
    ...(!isGranted('.cargo') && { CARGO_HOME: join(cache, 'cargo') }),
    ...(!isGranted('.gradle') && { GRADLE_USER_HOME: join(cache, 'gradle') }),
  }).map(([name, ours]): [string, string | undefined] => {
    const given = ownEnv[name];
    if (!given) return [name, ours];
    if (!given.startsWith('/') || writable.some((folder) => isWithin(given, folder))) return [name, given];
    subject.onRefusal(
      `${name} is ignored, since the sandbox keeps ${given} from being written. To allow it, give ${owner} isolation: { write: [${given}] }.`,
    );
    return [name, ours];
  });
  // Maven splits its options at spaces, and knows no quotes.
  const hasOwnMaven = !!env.MAVEN_OPTS || isGranted('.m2') || /\s/.test(cache);
  // Go otherwise leaves its cache read-only, and it could not be removed.
  return {
    ...Object.fromEntries(folders),
    [PATH_VARIABLE]: env.PATH,
    ...(!hasOwnMaven && { MAVEN_OPTS: `-Dmaven.repo.local=${join(cache, 'maven')}` }),
    ...(!ownEnv.GOFLAGS && { GOFLAGS: '-modcacherw' }),
  };
}

/**
 * Coding CLIs run commands in a login shell, where the system's profile resets the `PATH`. The user's own profile, which would
 * add the toolchains again, is hidden. This shell writes one that does.
 */
export const profilePrelude = (home: string) =>
  ['.profile', '.zprofile']
    .map((name) => shellWord(join(home, name)))
    .map((file) => `[ -e ${file} ] || echo 'export PATH="\${${PATH_VARIABLE}:-$PATH}"' > ${file}`);

const identities = new LRUCache<string, string>({
  max: 2,
  ttl: 60_000,
  memoMethod: (key) => spawnSync('git', ['config', key], { cwd: '/', encoding: 'utf8' }).stdout?.trim() ?? '',
});

/** Shell that gives git in this home folder the user's name and address. */
export const identityPrelude = (home: string) =>
  ['user.name', 'user.email'].flatMap((key) => {
    const value = identities.memo(key);
    const folder = shellWord(join(home, '.config/git'));
    return value ? `mkdir -p ${folder} && git config --file ${folder}/config ${key} ${shellWord(value)}` : [];
  });
