import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** One `parallax server` or `parallax runner`, with a data folder and a log of its own. */
export class ProductProcess {
  /** How often it has ended although nobody killed it. */
  crashes = 0;
  private child: ChildProcess | undefined;
  private readonly logFile: string;
  private readonly configFile: string;
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly name: string,
    private readonly command: string[],
    folder: string,
    config: object,
    env: Record<string, string>,
  ) {
    const dataDir = join(folder, name);
    mkdirSync(dataDir);
    this.configFile = join(dataDir, 'parallax.yaml');
    writeFileSync(this.configFile, JSON.stringify(config));
    this.logFile = join(folder, `${name}.log`);
    // The process gets none of the person's settings, so it cannot reach their database or data folder.
    const { PATH, NODE_OPTIONS } = process.env;
    this.env = { PATH, NODE_OPTIONS, HOME: dataDir, PARALLAX_DATA_DIR: dataDir, ...env };
  }

  get isRunning(): boolean {
    return !!this.child;
  }

  get endOfLog(): string {
    return readFileSync(this.logFile, 'utf8').slice(-2000);
  }

  start(): void {
    if (this.child) return;
    const log = openSync(this.logFile, 'a');
    const child = (this.child = spawn(process.execPath, this.command, { env: this.env, stdio: ['ignore', log, log] }));
    closeSync(log);
    child.once('exit', () => {
      this.child = undefined;
      if (!child.killed) this.crashes++;
    });
  }

  async restartWith(config: object): Promise<void> {
    await this.kill();
    writeFileSync(this.configFile, JSON.stringify(config));
    this.start();
  }

  async kill(): Promise<void> {
    const { child } = this;
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }
}
