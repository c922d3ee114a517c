import type { Command } from 'commander';
import type { Verb } from '../helpers/verb.js';

async function open(this: Command, channel: string | undefined): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
    throw new Error('"tui" needs a terminal that it can draw on. In a script, use "status", "listen" or "logs".');
  }
  // Ink reads these as it loads. React's development build would record every render.
  Object.assign(process.env, { DEV: 'false', NODE_ENV: 'production' });
  const { runTui } = await import('../../tui/tui.js');
  await runTui(this, channel);
}

export function tuiVerb(program: Verb): void {
  program.command('tui [channel]').description('watch agents, talk and answer, in this terminal').action(open);
}
