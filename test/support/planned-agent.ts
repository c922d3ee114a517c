import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { eventually } from './eventually.js';
import { scratchFolder } from './storage.js';

/** A fake coding CLI, in a home of its own, that follows one plan at each launch. */
export class PlannedAgent {
  home = realpathSync(scratchFolder());

  constructor(executor, { env = {}, ...fields } = {}) {
    const fake = resolve('test/support/fake-agents', executor === 'acp' ? 'acp.js' : 'cli.js');
    const command = [process.execPath, fake, executor];
    this.config = { profile: executor, executor, command, env: { HOME: this.home, ...env }, ...fields };
  }

  /** Forgets all earlier launches. */
  plan(...plans) {
    for (const name of readdirSync(this.home)) rmSync(join(this.home, name), { recursive: true });
    writeFileSync(join(this.home, 'plans'), JSON.stringify(plans));
    return this;
  }

  get prompts() {
    const file = join(this.home, 'prompts');
    return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse) : [];
  }

  get sessions() {
    return readdirSync(this.home).flatMap((name) => /^(ses-\d+)\.json$/.exec(name)?.[1] ?? []);
  }

  get args() {
    return JSON.parse(readFileSync(join(this.home, 'launch'), 'utf8')).args;
  }

  /** The pids of the next launch that hangs, and of its tool. */
  async hanging() {
    const file = join(this.home, 'pids');
    const pids = await eventually(() => JSON.parse(readFileSync(file, 'utf8')));
    rmSync(file);
    return pids;
  }
}
