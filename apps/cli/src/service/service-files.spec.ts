import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { parse } from 'plist';
import which from 'which';
import { writeFiles } from '../../../../test/support/files.js';
import { scratchFolder } from '../../../../test/support/storage.js';
import { Launchd } from './launchd.js';
import { Systemd } from './systemd.js';

const FOLDERS = ['plain', 'with space & 100%h', `Ann's "$HOME" \${x} <a>; \\n é `];

function definitionIn(name) {
  const folder = writeFiles(join(scratchFolder(), name), { node: '#!/bin/sh\n' });
  const program = [join(folder, 'node'), join(folder, 'main.js')];
  return {
    command: [...program, 'up', '--config', join(folder, 'parallax.yaml')],
    reloadCommand: [...program, 'reload'],
    cwd: folder,
    environment: { PATH: `${folder}:/bin`, PARALLAX_DATA_DIR: folder },
    log: join(folder, 'parallax.log'),
  };
}

describe.each([new Systemd('parallax'), new Launchd('parallax')])('$name', (manager) => {
  it.each(FOLDERS)('reads back a service in the folder %j', (name) => {
    const { command, cwd, ...rest } = definitionIn(name);
    expect(manager.parse(manager.render({ command, cwd, ...rest }))).toEqual({ command, cwd });
  });
});

it('writes a plist that starts at login and is kept alive', () => {
  const definition = definitionIn(FOLDERS[2]);
  const job = {
    RunAtLoad: true,
    KeepAlive: true,
    EnvironmentVariables: definition.environment,
    StandardErrorPath: definition.log,
  };
  expect(parse(new Launchd('parallax').render(definition))).toMatchObject(job);
});

const hasAnalyzer = which.sync('systemd-analyze', { nothrow: true }) !== null;
if (!hasAnalyzer) console.warn('systemd-analyze is not installed, so the unit is not verified.');

(hasAnalyzer ? it : it.skip).each(FOLDERS)(
  'writes a unit that systemd verifies and reads as meant, in the folder %j',
  (name) => {
    const definition = definitionIn(name);
    const folder = writeFiles(scratchFolder(), { 'parallax.service': new Systemd('parallax').render(definition) });
    const verify = (env) =>
      spawnSync('systemd-analyze', ['--user', 'verify', join(folder, 'parallax.service')], {
        env: { PATH: process.env.PATH, HOME: folder, XDG_RUNTIME_DIR: folder, ...env },
        encoding: 'utf8',
      });
    // It only warns of a line that it ignores.
    expect(verify({})).toMatchObject({ status: 0, stderr: expect.not.stringContaining('parallax.service') });
    const { stdout: understood } = verify({ SYSTEMD_LOG_LEVEL: 'debug' });
    expect(understood).toContain(`WorkingDirectory: ${definition.cwd}\n`);
    expect(understood).toContain(`Environment: PARALLAX_DATA_DIR=${definition.cwd}\n`);
  },
);
