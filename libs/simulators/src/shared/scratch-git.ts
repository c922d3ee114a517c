import { execFileSync, spawnSync } from 'node:child_process';
import { devNull } from 'node:os';

/** The person's own git settings, such as signing and hooks, have no part in a scratch repository. */
export const WITHOUT_GIT_SETTINGS = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };

/** A runner reads the person's settings too, so a scratch clone overrides those that could ask for a passphrase. */
export const SCRATCH_SETTINGS = {
  'user.name': 'Coder',
  'user.email': 'coder@example.com',
  'commit.gpgsign': 'false',
  'push.gpgsign': 'false',
};

export const scratchGit = (...args: string[]) =>
  execFileSync('git', args, { env: { PATH: process.env.PATH, ...WITHOUT_GIT_SETTINGS }, stdio: 'pipe' });

/** Lanes need git 2.31 or later. */
export function hasGitForLanes(): boolean {
  const { stdout } = spawnSync('git', ['--version'], { encoding: 'utf8' });
  const [, major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(String(stdout))?.map(Number) ?? [];
  return major > 2 || (major === 2 && minor >= 31);
}

/** Makes an empty bare repository, and returns its path. */
export function makeBareRepository(path: string): string {
  scratchGit('init', '--bare', '--template=', '--initial-branch=main', path);
  return path;
}

/** Returns the clone's path. */
export function makeClone(remote: string, path: string): string {
  const settings = Object.entries(SCRATCH_SETTINGS).map(([name, value]) => `--config=${name}=${value}`);
  scratchGit('clone', '--template=', ...settings, remote, path);
  return path;
}
