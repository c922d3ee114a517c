import { exec, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import xterm from '@xterm/headless';
import { eventually } from '../support/eventually.js';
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
    PARALLAX_ISOLATION: 'none',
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

/** The flags of `script` and `stty` are those of Linux. */
export const describeInTerminal = process.platform === 'linux' ? describe : describe.skip;

/** The built CLI on a pseudo-terminal, whose screen an emulator keeps. Afterwards the shell says how it left things. */
export class Terminal {
  /** All that was written, escape sequences included. */
  raw = '';

  constructor(args, env, { cols = 80, rows = 24 } = {}) {
    this.ttyFile = join(scratchFolder(), 'tty');
    this.emulator = new xterm.Terminal({ cols, rows, allowProposedApi: true });
    const commands = [
      `stty cols ${cols} rows ${rows}; tty > '${this.ttyFile}'; before=$(stty -g); echo 'Earlier output'`,
      // The shell outlives a hang-up, so the program gets no SIGHUP and has to notice the end of its input.
      `trap : HUP; '${process.execPath}' '${BIN}' ${args}; code=$?; rm '${this.ttyFile}'`,
      `[ "$before" = "$(stty -g)" ] && echo "Exited $code, with the terminal as it was"`,
    ];
    this.child = spawn('script', ['-qefc', commands.join('; '), '/dev/null'], {
      env: { PATH: process.env.PATH, SHELL: '/bin/sh', TERM: 'xterm-256color', ...env },
    });
    this.exited = once(this.child, 'close');
    this.child.stdout.setEncoding('utf8').on('data', (text) => {
      this.raw += text;
      this.emulator.write(text);
    });
  }

  get screen() {
    const { rows, buffer } = this.emulator;
    const rowAt = (row) => buffer.active.getLine(buffer.active.baseY + row).translateToString(true);
    return Array.from({ length: rows }, (_, row) => rowAt(row)).join('\n');
  }

  type(keys) {
    this.child.stdin.write(keys);
  }

  /** Once one screen has all of these texts and patterns. */
  shows(...parts) {
    return eventually(() => parts.forEach((part) => expect(this.screen).toMatch(part)));
  }

  resize(cols, rows) {
    this.emulator.resize(cols, rows);
    execFileSync('stty', ['-F', readFileSync(this.ttyFile, 'utf8').trim(), 'cols', `${cols}`, 'rows', `${rows}`]);
  }

  /** Hangs up, and resolves once the program has ended. */
  async close() {
    this.child.kill('SIGKILL');
    await this.exited;
    await eventually(() => expect(existsSync(this.ttyFile)).toBe(false));
  }
}
