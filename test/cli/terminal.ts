import { exec } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BIN } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';

/** Runs a command line as if it were pasted into a fresh terminal in the clone, with `parallax` installed. */
export function paste(commandLine, env = {}) {
  const home = scratchFolder();
  mkdirSync(join(home, 'bin'));
  writeFileSync(join(home, 'bin/parallax'), `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`, { mode: 0o755 });
  const fresh = {
    PATH: `${join(home, 'bin')}:${process.env.PATH}`,
    HOME: home,
    // The script that precedes each npm script would rebuild `dist` under the other tests.
    npm_config_ignore_scripts: 'true',
    npm_config_update_notifier: 'false',
  };
  return new Promise((done) => {
    exec(commandLine, { env: { ...fresh, ...env } }, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** The printed command that holds `words`, with its continuation lines. */
export function printedCommand(output, words) {
  const commands = output.replaceAll('\\\n', '').match(/^ {4}\S.*/gm) ?? [];
  const command = commands.find((line) => line.includes(words));
  if (!command) throw new Error(`No command with "${words}" in:\n${output}`);
  return command.trim();
}
