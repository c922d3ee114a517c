import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from './files.js';

const ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Ada',
  GIT_AUTHOR_EMAIL: 'ada@example.com',
  GIT_COMMITTER_NAME: 'Ada',
  GIT_COMMITTER_EMAIL: 'ada@example.com',
};

export const gitIn = (cwd, ...args) => execFileSync('git', args, { cwd, env: ENV, stdio: 'pipe' }).toString().trimEnd();

/** The gate `sh check.sh` passes unless a `.txt` file says "broken". */
const FILES = {
  'app.txt': 'one\n',
  'check.sh': 'if grep broken *.txt; then exit 1; fi\necho "all is well"\n',
};

/** A bare remote whose default branch is `main`, and a user's clone of it at `path`. */
export class GitRepository {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'parallax-git-')));
  remote = join(this.folder, 'remote.git');
  path = join(this.folder, 'shop');

  constructor(files = FILES) {
    gitIn(this.folder, 'init', '--bare', '--template=', '--initial-branch=main', this.remote);
    gitIn(this.folder, 'clone', '--template=', this.remote, this.path);
    this.git('symbolic-ref', 'HEAD', 'refs/heads/main');
    this.commit(files, 'Begin');
    this.git('push', 'origin', 'main');
  }

  /** An entry for the config's `repositories`. */
  config(fields = {}) {
    return { name: 'shop', path: this.path, gates: { test: 'sh check.sh' }, ...fields };
  }

  /** In the user's clone. */
  git(...args) {
    return gitIn(this.path, ...args);
  }

  remoteGit(...args) {
    return gitIn(this.remote, ...args);
  }

  commit(files, message = 'Change', folder = this.path) {
    writeFiles(folder, files);
    gitIn(folder, 'add', '--all');
    gitIn(folder, 'commit', '--message', message);
    return gitIn(folder, 'rev-parse', 'HEAD');
  }

  /** Somebody else commits on top of the remote's `main`, and pushes that to `ref`. Returns the commit. */
  pushFromElsewhere(files, ref = 'refs/heads/main') {
    const folder = mkdtempSync(join(this.folder, 'colleague-'));
    gitIn(this.folder, 'clone', '--template=', this.remote, folder);
    const commit = this.commit(files, 'Change from elsewhere', folder);
    gitIn(folder, 'push', '--force', 'origin', `HEAD:${ref}`);
    return commit;
  }

  /** A colleague's clone of the remote's `branch`, in which `work` gets a function that runs git. */
  asColleague(branch, work) {
    const folder = mkdtempSync(join(this.folder, 'colleague-'));
    gitIn(this.folder, 'clone', '--template=', `--branch=${branch}`, `file://${this.remote}`, folder);
    return work((...args) => gitIn(folder, ...args), folder);
  }

  /** Somebody else commits on top of the remote's `branch`, and pushes. Returns the commit. */
  pushOnto(branch, files, message = 'By a colleague') {
    return this.asColleague(branch, (git, folder) => {
      const commit = this.commit(files, message, folder);
      git('push', 'origin', 'HEAD');
      return commit;
    });
  }

  /** All of the user's that a lane must leave as it is. */
  snapshot() {
    const refs = this.git('for-each-ref').split('\n');
    return {
      refs: refs.filter((line) => !line.includes('/parallax/')),
      files: ['HEAD', 'index', 'config'].map((file) => readFileSync(join(this.path, '.git', file), 'hex')),
      changes: this.git('--no-optional-locks', 'status', '--porcelain') + this.git('diff-files', '--patch'),
    };
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
