import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { build, parse } from 'plist';
import { SetupError } from '#platform/config';
import { STOP_WITHIN_SECONDS, waitFor } from '../lifecycle/timing.js';
import { RESTART_AFTER_SECONDS, runProgram, type ServiceDefinition, type ServiceManager } from './service-manager.js';

const HINT = "A launch agent needs this user to be logged in at the Mac's screen, which SSH alone is not.";

const launchctl = (...args: string[]) => runProgram('launchctl', args, HINT);

export class Launchd implements ServiceManager {
  readonly name = 'launchd';
  readonly file: string;

  constructor(private readonly label: string) {
    this.file = join(homedir(), 'Library/LaunchAgents', `${label}.plist`);
  }

  render({ command, cwd, environment, log }: ServiceDefinition): string {
    const job = {
      Label: this.label,
      ProgramArguments: command,
      WorkingDirectory: cwd,
      EnvironmentVariables: environment,
      StandardOutPath: log,
      StandardErrorPath: log,
      RunAtLoad: true,
      KeepAlive: true,
      ThrottleInterval: RESTART_AFTER_SECONDS,
      ExitTimeOut: STOP_WITHIN_SECONDS,
      // By default launchd throttles a job's CPU and disk, and its agents' with it.
      ProcessType: 'Interactive',
    };
    return `${build(job)}\n`;
  }

  parse(text: string) {
    try {
      const job = parse(text) as { ProgramArguments?: string[]; WorkingDirectory?: string };
      return { command: job.ProgramArguments ?? [], cwd: job.WorkingDirectory ?? '/' };
    } catch {
      return { command: [], cwd: '/' };
    }
  }

  /** The file alone starts the job at login, unless the job was once disabled. */
  async enable(): Promise<void> {
    await launchctl('enable', this.target);
  }

  disable(removeFile: () => void): Promise<void> {
    return Promise.resolve(removeFile());
  }

  /** The job is loaded afresh, since launchd keeps a loaded job's old definition and its last exit code. */
  async start(): Promise<void> {
    await this.stop();
    await launchctl('bootstrap', this.domain, this.file);
  }

  /** Unloads the job, or `KeepAlive` would restart it. `bootout` may return or fail while the job still drains. */
  async stop(): Promise<void> {
    if (!(await this.print())) return;
    const refusal = await launchctl('bootout', this.target).catch((error: Error) => error);
    if (await waitFor(STOP_WITHIN_SECONDS + 5, async () => !(await this.print()))) return;
    throw refusal instanceof Error ? refusal : new SetupError(`launchd has not unloaded ${this.target}.`);
  }

  async state() {
    const printed = await this.print();
    const field = (name: string) => new RegExp(`^\\s*${name} = (.*)$`, 'm').exec(printed ?? '')?.[1];
    const ending = field('last terminating signal') ?? /^\d.*/.exec(field('last exit code') ?? '')?.[0];
    const hasFailed = !Number(field('pid')) && ending !== undefined;
    return { hasFailed, detail: `${field('state') ?? 'not loaded'}${hasFailed ? `, last exit ${ending}` : ''}` };
  }

  advice(): string {
    return 'It starts at login. For a Mac that is left alone, turn on automatic login and turn off sleep.';
  }

  private get domain(): string {
    return `gui/${userInfo().uid}`;
  }

  private get target(): string {
    return `${this.domain}/${this.label}`;
  }

  /** Undefined when the job is not loaded. */
  private print(): Promise<string | undefined> {
    return launchctl('print', this.target).catch(() => undefined);
  }
}
