import { existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { STOP_WITHIN_SECONDS } from '../lifecycle/timing.js';
import { RESTART_AFTER_SECONDS, runProgram, type ServiceDefinition, type ServiceManager } from './service-manager.js';

const HINT =
  'A user service needs a login session, such as SSH gives and su does not, or lingering (loginctl enable-linger).';

/** systemd refuses a quote or backslash in the program's own path, and takes its `$` as it stands. Arguments may hold any. */
const ODD_PROGRAM = /["'\\$]/;
const THROUGH_SHELL = ['/bin/sh', '-c', 'exec "$0" "$@"'];

const plain = (text: string) => text.replaceAll('%', '%%');
const quoted = (text: string) => `"${plain(text).replace(/["\\]/g, '\\$&')}"`;

function execLine(command: string[]): string {
  const words = ODD_PROGRAM.test(command[0] ?? '') ? [...THROUGH_SHELL, ...command] : command;
  return words.map((word) => quoted(word).replaceAll('$', () => '$$')).join(' ');
}

function parseExecLine(line: string): string[] {
  const words = [...line.matchAll(/"((?:\\.|[^"\\])*)"|\S+/g)].map(([bare, inQuotes = bare]) =>
    inQuotes.replace(/\\(.)|%(%)|\$(\$)/g, '$1$2$3'),
  );
  return THROUGH_SHELL.every((word, index) => word === words[index]) ? words.slice(THROUGH_SHELL.length) : words;
}

const valueIn = (text: string, key: string) => new RegExp(`^${key}=(.*)$`, 'm').exec(text)?.[1] ?? '';

const systemctl = (...args: string[]) => runProgram('systemctl', ['--user', ...args], HINT);

export class Systemd implements ServiceManager {
  readonly name = 'systemd';
  readonly file: string;
  private readonly unit: string;

  constructor(label: string) {
    this.unit = `${label}.service`;
    this.file = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd/user', this.unit);
  }

  render({ command, reloadCommand, cwd, environment, log }: ServiceDefinition): string {
    return [
      '# Written by "parallax runner install", which replaces any edits. Use "systemctl --user edit" for your own.',
      '[Unit]',
      'Description=Parallax',
      'StartLimitIntervalSec=0',
      '',
      '[Service]',
      'Type=exec',
      `ExecStart=${execLine(command)}`,
      `ExecReload=${execLine(reloadCommand)}`,
      // The slash keeps a last space from being trimmed, and a last backslash from joining two lines.
      `WorkingDirectory=${plain(cwd)}/`,
      ...Object.entries(environment).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
      `StandardOutput=append:${plain(log)}`,
      'StandardError=inherit',
      'Restart=always',
      `RestartSec=${RESTART_AFTER_SECONDS}`,
      '# SIGTERM goes to Parallax alone, which lets commands finish and interrupts the other agents itself.',
      'KillMode=mixed',
      `TimeoutStopSec=${STOP_WITHIN_SECONDS}`,
      '# An agent that runs out of memory fails its own run, and not the service.',
      'OOMPolicy=continue',
      '',
      '[Install]',
      'WantedBy=default.target',
      '',
    ].join('\n');
  }

  parse(text: string) {
    const cwd = valueIn(text, 'WorkingDirectory')
      .replaceAll('%%', '%')
      .replace(/(?<=.)\/$/, '');
    return { command: parseExecLine(valueIn(text, 'ExecStart')), cwd };
  }

  async enable(): Promise<void> {
    await systemctl('daemon-reload');
    await systemctl('enable', this.unit);
  }

  async disable(removeFile: () => void): Promise<void> {
    await systemctl('disable', this.unit);
    removeFile();
    await systemctl('daemon-reload');
  }

  /** Uses `restart`, since `start` would wait out the pause of a unit that is between two attempts. */
  async start(): Promise<void> {
    await systemctl('restart', this.unit);
  }

  async stop(): Promise<void> {
    await systemctl('stop', this.unit);
  }

  async state() {
    const shown = await systemctl('show', this.unit, '--property=ActiveState,SubState');
    const [active, sub] = [valueIn(shown, 'ActiveState'), valueIn(shown, 'SubState')];
    return { hasFailed: active === 'failed' || sub.startsWith('auto-restart'), detail: `${active} (${sub})` };
  }

  advice(): string | undefined {
    const { username } = userInfo();
    if (existsSync(join('/var/lib/systemd/linger', username))) return undefined;
    return `It runs only while you are logged in. To start it at boot and keep it up: sudo loginctl enable-linger ${username}`;
  }
}
