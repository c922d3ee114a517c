import { execFile } from 'node:child_process';
import { SetupError } from '#platform/config';
import { STOP_WITHIN_SECONDS } from '../lifecycle/timing.js';

/** This variable is set in the service's environment, so that its process knows that it is the service. */
export const SERVICE_MARK = 'PARALLAX_SERVICE';

export const RESTART_AFTER_SECONDS = 5;

export interface ServiceDefinition {
  /** The interpreter, the bin and its arguments. Every path is absolute. */
  command: string[];
  /** Makes the running process read its config again. */
  reloadCommand: string[];
  cwd: string;
  /** This must hold no secret, since other users can read a service's environment. */
  environment: Record<string, string>;
  log: string;
}

export interface ServiceState {
  /** Whether its process has exited by itself since the last `start`, and none runs now. */
  hasFailed: boolean;
  /** The state in the manager's own words. */
  detail: string;
}

/** One service of the present user, under one manager. */
export interface ServiceManager {
  readonly name: 'systemd' | 'launchd';
  /** The service is installed when this exists. */
  readonly file: string;
  render(definition: ServiceDefinition): string;
  /** Reads back what `render` wrote. From any other text, the command may be empty. */
  parse(text: string): Pick<ServiceDefinition, 'command' | 'cwd'>;
  /** Registers the file with the manager, so that the service starts at login or boot. */
  enable(): Promise<void>;
  /** Undoes `enable`, calling `removeFile` when the manager no longer needs it. */
  disable(removeFile: () => void): Promise<void>;
  start(): Promise<void>;
  /** Does nothing if the service is not running. */
  stop(): Promise<void>;
  state(): Promise<ServiceState>;
  /** Says what else is needed for the service to run with nobody logged in. */
  advice(): string | undefined;
}

/** Returns the program's stdout. An error holds the program's own message, and then `hint`. */
export function runProgram(program: string, args: string[], hint: string): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { timeout: 2 * STOP_WITHIN_SECONDS * 1000 }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const problem =
        error.code === 'ENOENT'
          ? `There is no ${program} on the PATH. Without a service manager, use the "start" verb.`
          : `${[program, ...args].join(' ')} failed: ${stderr.trim() || error.message.trim()}\n${hint}`;
      reject(new SetupError(problem));
    });
  });
}
