import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'yaml';
import { callCli } from '../support/call-cli.js';
import { writeFiles } from '../support/files.js';
import { runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';

export const keyOf = (profile) => `${profile}-key#0123456789abcdef`;

/** A person's computer: a home of its own, and a PATH on which `gh` and the service managers are stand-ins. */
export class Machine {
  run = runCli;
  home = scratchFolder();
  dataDir = join(this.home, `Ann's "data" & 100% $HOME`);

  constructor({ ghToken = undefined } = {}) {
    writeFiles(this.home, { 'bin/gh': `#!/bin/sh\n${ghToken ? `echo ${ghToken}` : 'exit 1'}\n` });
    symlinkSync(process.execPath, join(this.home, 'bin/node'));
    for (const name of ['systemctl', 'launchctl'])
      symlinkSync(resolve('test/cli/service-manager.cjs'), join(this.home, 'bin', name));
  }

  /** Profiles as a multiplexed install has them, behind the simulator's port. */
  installHermes(hermes, served, files = {}) {
    const root = { '.env': `API_SERVER_PORT=${new URL(hermes.url).port}\n` };
    for (const name of served) {
      hermes.addProfile(name, { apiKey: keyOf(name) });
      root[`profiles/${name}/.env`] = `# Mine\r\nexport API_SERVER_KEY="${keyOf(name)}" # rotated\r\n`;
    }
    writeFiles(join(this.home, '.hermes'), { ...root, ...files });
  }

  cli(args, env = {}) {
    const own = { HOME: this.home, PATH: join(this.home, 'bin'), PARALLAX_DATA_DIR: this.dataDir };
    return this.run(typeof args === 'string' ? args.split(' ') : args, { ...own, ...env }, this.home);
  }

  /** Its stdout, having checked that it worked. */
  async ok(args, env = {}) {
    const { code, stdout, stderr } = await this.cli(args, env);
    if (code !== 0) throw new Error(`parallax ${args} exited ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  /** The exit code, and the findings by subject. */
  async preflight(env = {}, ...flags) {
    const { code, stdout } = await this.cli(['preflight', '--json', ...flags], env);
    return { code, ...Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.subject, check])) };
  }

  read(name) {
    return readFileSync(join(this.dataDir, name), 'utf8');
  }

  write(files) {
    writeFiles(this.dataDir, files);
  }

  get config() {
    return parse(this.read('parallax.yaml'));
  }
}

/** Its verbs run in this process. That rules out those that read their input, and tests of a machine that lacks a sandbox. */
export class InProcessMachine extends Machine {
  run = callCli;

  constructor(options = undefined) {
    super(options);
    // A launched verb would make it, for the audit file.
    mkdirSync(this.dataDir);
  }
}
