import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../scripts/support/loopback.js';

const START_LIMIT_MS = 120_000;

const secret = () => randomBytes(32).toString('base64url');

/** It reaches nothing but loopback, and does no work that the tests do not need. The API's limits are the defaults. */
const settings = ({ home, port, internalToken }) => `
RUN_MODE = prod
WORK_PATH = ${home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
INTERNAL_TOKEN = ${internalToken}
SECRET_KEY = ${secret()}
PASSWORD_HASH_ALGO = pbkdf2$1$16
[oauth2]
ENABLED = false
JWT_SECRET = ${secret()}
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 60
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
; A push has begun to update its pull requests by the time that it returns, so that a test can wait for the end of that.
[queue.push_update]
TYPE = immediate
[git.config]
core.hooksPath = ${home}/hooks
core.fsync = none
gc.auto = 0
maintenance.auto = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = Warn
logger.router.MODE =
`;

/**
 * Each hook of a push launches Gitea's program again, which is most of a test's cost. This leaves out the launches that
 * do nothing: for a push of Gitea's own, and for the hook `update`, which only guards `refs/pull`.
 */
function writeHooks(folder) {
  mkdirSync(folder);
  for (const name of ['pre-receive', 'post-receive']) {
    const script = `#!/bin/sh\n[ "$GITEA_INTERNAL_PUSH" = true ] || exec "hooks/${name}.d/gitea"\n`;
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  }
}

/** Gitea refuses to run as root. */
function accountToRunAs() {
  const idOfNobody = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return process.getuid() === 0 ? { uid: idOfNobody('-u'), gid: idOfNobody('-g') } : {};
}

/** Starts an empty Gitea on loopback, whose one account is the site's administrator. `program` is from `.ci/install-gitea`. */
export async function startGitea(program) {
  const account = accountToRunAs();
  const home = mkdtempSync(join(tmpdir(), 'parallax-gitea-data-'));
  const [config, port, internalToken] = [join(home, 'app.ini'), await freePort(), secret()];
  writeFileSync(config, settings({ home, port, internalToken }));
  writeHooks(join(home, 'hooks'));
  if (account.uid) for (const path of [home, config]) chownSync(path, account.uid, account.gid);
  const options = {
    ...account,
    cwd: home,
    env: { GOGC: '400', HOME: home, PATH: `${dirname(program)}:/usr/bin:/bin` },
  };
  const run = (...args) => execFileSync(program, ['--config', config, ...args], { ...options, stdio: 'pipe' });

  run('migrate');
  const admin = ['--admin', '--username', 'site-admin', '--email', 'site-admin@example.com', '--password', secret()];
  const [adminToken] = /\b[\da-f]{40}\b/.exec(run('admin', 'user', 'create', ...admin, '--access-token').toString());

  // The shell ends Gitea when its input closes, which also happens if this process is killed.
  const line =
    'exec 3<&0; "$0" --config "$1" web & server=$!; (read _ <&3; kill -9 $server) >/dev/null 2>&1 & wait $server';
  const child = spawn('sh', ['-c', line, program, config], options);
  const exited = once(child, 'exit');
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log = (log + text).slice(-10_000)));
  async function stop() {
    child.stdin.destroy();
    await exited;
    await rm(home, { recursive: true, force: true, maxRetries: 10 });
  }

  const url = `http://127.0.0.1:${port}`;
  const latest = performance.now() + START_LIMIT_MS;
  while (!(await fetch(`${url}/api/v1/version`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || performance.now() > latest) {
      await stop();
      throw new Error(`Gitea did not start:\n${log}`);
    }
    await sleep(100);
  }
  return { url, adminToken, internalToken, stop };
}
