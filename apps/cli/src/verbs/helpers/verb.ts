import { InvalidArgumentError, type Command } from 'commander';
import type { Session } from '../../client/session.js';

export type { Session };

/** A verb that talks to a server. Each takes `--json`. */
export function clientVerb(parent: Command, usage: string, description: string, isDefault = false): Command {
  return parent.command(usage, { isDefault }).description(description).option('--json', 'print JSON, for scripts');
}

/** A noun with several verbs, one of which is its default. */
export function verbGroup(program: Command, name: string, description: string): Command {
  return program
    .command(name)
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

const actionsWithSession = new WeakSet<object>();

/** Whether the action does its work through the server, and so can do no more than its key may. */
export const needsOnlyKey = (action: object) => actionsWithSession.has(action);

/** Makes a commander action of `act`, which gets a session and then commander's own arguments. */
export function withSession<Args extends unknown[]>(act: (session: Session, ...args: Args) => Promise<void>) {
  async function action(this: Command, ...args: Args): Promise<void> {
    // A blank id, as from an unset shell variable, would turn the path of one thing into that of the list.
    if (this.args.some((argument) => !argument.trim())) this.error('error: an argument is blank');
    const { Session } = await import('../../client/session.js');
    const session = new Session(this.opts<{ json?: boolean }>().json ?? false);
    await act(session, ...args).catch((error: unknown) => {
      throw session.withAdvice(error);
    });
  }
  actionsWithSession.add(action);
  return action;
}

export const commaSeparated = (typed: string) =>
  typed
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);

export function wholeNumber(least: number, most: number): (typed: string) => number {
  return (typed) => {
    if (/^\d+$/.test(typed) && Number(typed) >= least && Number(typed) <= most) return Number(typed);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export const repeated = (typed: string, earlier: string[] = []) => [...earlier, typed];

/** Secrets come by name, so that they stay out of the shell's history and the process list. */
export function secretIn(name: string | undefined, flag: string): string | undefined {
  if (name === undefined) return undefined;
  const secret = process.env[name]?.trim();
  // The name is not repeated, in case the secret itself was typed in its place.
  if (!secret) throw new Error(`${flag} takes the name of an environment variable, and that one is not set.`);
  return secret;
}
