import { Command, InvalidArgumentError, Option } from 'commander';
import { readNumber } from '#wording';
import { fullNameOf } from '../../audit/live-view.js';
import type { Session } from '../../client/session.js';
import { assertAllowedInRun, currentRun, useSandboxProxy } from '../../in-run/current-run.js';

export type { Session };

type ApiAction<Args extends unknown[]> = (session: Session, ...args: Args) => Promise<void>;

/** Every command of the CLI is a `Verb`, so a new one is refused inside a run until it is given a meaning there. */
export class Verb extends Command {
  override createCommand(name?: string): Verb {
    return new Verb(name);
  }

  /** Adds a verb that takes `--json`. */
  jsonVerb(usage: string, description: string, isDefault = false): Verb {
    return this.command(usage, { isDefault }).description(description).option('--json', 'print JSON, for scripts');
  }

  /** Adds a noun that has verbs of its own, such as `card`. */
  group(name: string, description: string): Verb {
    return this.command(name)
      .description(description)
      .hook('preSubcommand', (group) => {
        // Commander would hand a misspelt verb to the default one, which then complains of too many arguments.
        const [word = '-'] = group.args;
        const known = group.commands.map((verb) => verb.name());
        if (!word.startsWith('-') && !known.includes(word)) {
          group.error(`error: unknown command '${name} ${word}'. Choose from ${known.join(', ')}.`);
        }
      });
  }

  limitOption(byDefault: number): this {
    return this.option('--limit <count>', 'how many to show, up to 200', wholeNumber(1, 200), byDefault);
  }

  /** Sets an action that works on this machine. Inside a run, nearly all of these are refused. */
  override action(act: Parameters<Command['action']>[0]): this {
    return super.action(async (...args: unknown[]) => {
      if (currentRun()) {
        await useSandboxProxy();
        assertAllowedInRun(fullNameOf(this), this.opts());
      }
      await act.apply(this, args);
    });
  }

  /**
   * Adds a verb that works through the server. `act` gets a session, and then commander's own arguments.
   * Inside a run that was given no person's key, the verb of the same name in `agent-verbs.ts` takes its place.
   */
  apiVerb<Args extends unknown[]>(usage: string, description: string, act: ApiAction<Args>, isDefault = false): Verb {
    return this.jsonVerb(usage, description, isDefault).apiAction(act);
  }

  private apiAction<Args extends unknown[]>(act: ApiAction<Args>): this {
    return super.action(async (...args: unknown[]) => {
      const run = currentRun();
      if (run) await useSandboxProxy();
      const actAsRun = run && !run.givenKey && (await import('../../in-run/agent-verbs.js')).agentVerbFor(this);
      // A blank id, as from an unset shell variable, would turn the path of one thing into that of the list.
      if (this.args.some((argument) => !argument.trim())) this.error('error: an argument is blank');
      const { Session } = await import('../../client/session.js');
      const session = new Session(this.opts<{ json?: boolean }>().json);
      await (actAsRun ? actAsRun(session, this) : act(session, ...(args as Args))).catch((error: unknown) => {
        throw session.withAdvice(error);
      });
    });
  }
}

export const commaSeparated = (typed: string) =>
  typed
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);

/** Makes the parser of a number flag. `what` says which numbers `fits` accepts. */
export function numberFlag(what: string, fits: (value: number) => boolean): (typed: string) => number {
  return (typed) => {
    const { value, problem } = readNumber(typed);
    if (value !== undefined && fits(value)) return value;
    throw new InvalidArgumentError(`${problem ?? ''} It must be ${what}.`.trim());
  };
}

export const wholeNumber = (least: number, most: number) =>
  numberFlag(
    `a whole number from ${least} to ${most}`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );

export const positiveNumberOf = (unit: string) => numberFlag(`a number of ${unit} above 0`, (value) => value > 0);

export const repeated = (typed: string, earlier: string[] = []) => [...earlier, typed];

/** A secret is given as a variable's name, so that it stays out of the shell's history and the process list. */
export function secretIn(name: string | undefined, flag: string): string | undefined {
  if (name === undefined) return undefined;
  const secret = process.env[name]?.trim();
  // The name is not repeated, in case the secret itself was typed in its place.
  if (!secret) throw new Error(`${flag} takes the name of an environment variable, and that one is not set.`);
  return secret;
}

/** The ISO time for a flag that takes a period or a time. */
export async function timeIn(typed: string | undefined, flag: string, direction: 'ago' | 'ahead') {
  if (typed === undefined) return undefined;
  const { parseTime } = await import('#rules');
  const time = parseTime(typed, direction);
  if (!time) throw new Error(`${flag} takes a period such as 90m, 12h, 30d or 4w, or an ISO time such as 2030-01-31.`);
  return time.toISOString();
}

export async function textIn(typed: string): Promise<string> {
  if (typed !== '-') return typed;
  const { text } = await import('node:stream/consumers');
  return (await text(process.stdin)).replaceAll('\r\n', '\n');
}

export function templateValues(typed: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(typed) ?? [];
  if (!name) throw new InvalidArgumentError('It must be NAME=VALUE, such as LABEL=triage.');
  return { ...earlier, [name.toUpperCase()]: value ?? '' };
}

export const configOption = () =>
  new Option('--config <file>', 'the config file (default: parallax.yaml in the data folder)');

export const hermesHomeOption = () =>
  new Option('--hermes-home <folder>', 'where Hermes is installed (default: HERMES_HOME, or ~/.hermes)');

export const modeOption = () =>
  new Option(
    '--mode <mode>',
    'what this machine runs (default: runner if it has a runner key, else all-in-one)',
  ).choices(['all-in-one', 'runner', 'server']);
