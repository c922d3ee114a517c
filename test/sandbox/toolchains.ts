import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import which from 'which';
import { writeFiles } from '../support/files.js';
import { BIN } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';

const found = spawnSync('python3', ['-c', 'import ensurepip, sys, venv; print(sys.executable)'], { encoding: 'utf8' });
export const PYTHON = found.status === 0 ? found.stdout.trim() : undefined;
if (!PYTHON) process.stderr.write('Skipped the Python project in a sandbox: python3 or its venv module is missing.\n');

export const NVM = '.nvm/versions/node/v22';
const UV = '.local/share/uv';

function link(home, links) {
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    symlinkSync(target, join(home, path));
  }
}

/** Lays out toolchains as nvm, fnm, pyenv and uv do, and returns the `PATH` that leads to them. */
export function installToolchains(home) {
  cpSync(process.execPath, join(home, NVM, 'bin/node'));
  cpSync(join(realpathSync(which.sync('npm')), '../..'), join(home, NVM, 'lib/node_modules/npm'), { recursive: true });
  writeFiles(home, {
    [`${NVM}/lib/node_modules/parallax/main.js`]: `#!/usr/bin/env node\nimport(${JSON.stringify(BIN)});`,
    '.local/share/fnm/v20/installation/bin/of-fnm': '#!/bin/sh\necho "fnm works"',
    '.pyenv/shims/python3': `#!/bin/sh\nexec "${home}/.pyenv/libexec/pyenv" "$@"`,
    '.pyenv/libexec/pyenv': `#!/bin/sh\nroot="${home}/.pyenv"\nexec "$root/versions/$(cat "$root/version")/bin/python3" "$@"`,
    '.pyenv/version': '3',
    [`${UV}/python/cpython-3.12.1/bin/python3.12`]: '#!/bin/sh\necho "uv works"',
    [`${UV}/python/cpython-3.13.1/bin/python3.13`]: '#!/bin/sh\necho "an unlisted Python works"',
    [`${UV}/credentials/credentials.toml`]: 'dummy',
    '.local/pipx/venvs/linter/pyvenv.cfg': '',
    '.local/pipx/venvs/linter/bin/linter': `#!/bin/sh\nexec "${home}/.local/pipx/venvs/linter/bin/python"`,
    'opt/python/bin/python3': '#!/bin/sh\necho "pipx works"',
  });
  link(home, {
    [`${NVM}/bin/npm`]: '../lib/node_modules/npm/bin/npm-cli.js',
    [`${NVM}/bin/parallax`]: '../lib/node_modules/parallax/main.js',
    '.local/state/fnm_multishells/1': join(home, '.local/share/fnm/v20/installation'),
    '.pyenv/versions/3/bin/python3': PYTHON ?? '/bin/false',
    [`${UV}/python/cpython-3.12`]: 'cpython-3.12.1',
    '.local/bin/python3.12': join(home, UV, 'python/cpython-3.12/bin/python3.12'),
    '.local/pipx/venvs/linter/bin/python': join(home, 'opt/python/bin/python3'),
    '.local/bin/linter': join(home, '.local/pipx/venvs/linter/bin/linter'),
  });
  const folders = [`${NVM}/bin`, '.local/state/fnm_multishells/1/bin', '.pyenv/shims', '.local/bin'];
  return [...folders.map((folder) => join(home, folder)), process.env.PATH].join(':');
}

/** A folder with a tarball for npm and a wheel for pip. Each package holds the number 42. */
export function buildPackages() {
  const info = 'answer-1.0.dist-info';
  const folder = writeFiles(scratchFolder(), {
    'package/package.json': JSON.stringify({ name: 'answer', version: '1.0.0' }),
    'package/index.js': 'module.exports = 42;',
    'answer.py': 'VALUE = 42\n',
    [`${info}/METADATA`]: 'Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n',
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/RECORD`]: '',
  });
  execFileSync('tar', ['czf', 'answer.tgz', 'package'], { cwd: folder });
  if (PYTHON)
    execFileSync(PYTHON, ['-m', 'zipfile', '-c', 'answer-1.0-py3-none-any.whl', 'answer.py', info], { cwd: folder });
  return folder;
}
