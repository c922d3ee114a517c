import type { Command } from 'commander';
import { clientVerb, withSession, type Session } from '../helpers/verb.js';

async function list({ api, out }: Session): Promise<void> {
  const answer = await api.listCommands();
  out.result(
    answer,
    () =>
      out.table(answer.commands, [
        ['for', ({ startedAt }) => out.duration(startedAt)],
        ['key', ({ keyName }) => keyName],
        ['command', ({ verb, flags }) => [verb, ...flags].join(' ')],
      ]) || 'No command is running.',
  );
}

export function commandsVerb(program: Command): void {
  clientVerb(program, 'commands', 'list the commands that are running against the server').action(withSession(list));
}
