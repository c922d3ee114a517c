import { createRequire } from 'node:module';
import type { Command } from 'commander';
import { GuardedCommand } from './in-run/guarded-command.js';
import { VERBS } from './verbs/index.js';

// Not from #platform/config: whatever is imported here is paid for by `--help`.
const { version } = createRequire(import.meta.url)('parallax/package.json') as { version: string };

export const newProgram = (): Command =>
  new GuardedCommand('parallax')
    .description('Decides which AI agent runs, when, and with what context, and sees the result home.')
    .version(version)
    .enablePositionalOptions();

/** The verbs inherit the settings that the program has at this moment. */
export function addVerbs(program: Command): Command {
  for (const register of VERBS) register(program);
  return program;
}
