import { createRequire } from 'node:module';
import { Verb } from './verbs/helpers/verb.js';
import { VERBS } from './verbs/index.js';

// The version is not taken from #platform/config, since every import here slows down `--help`.
const { version } = createRequire(import.meta.url)('parallax/package.json') as { version: string };

export const newProgram = (): Verb =>
  new Verb('parallax')
    .description('Decides which AI agent runs, when, and with what context, and sees the result home.')
    .version(version)
    .enablePositionalOptions();

/** The verbs inherit the settings that the program has at this moment. */
export function addVerbs(program: Verb): Verb {
  for (const [heading, verbs] of Object.entries(VERBS)) {
    program.commandsGroup(heading);
    for (const register of verbs) register(program);
  }
  return program;
}
