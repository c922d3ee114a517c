import { resolve } from 'node:path';
import { shellWord } from '#rules';

const isUnderNpm = () => process.env.npm_package_name === 'parallax';

/** A path as the person meant it. npm runs a script in the package's folder, and says where they really stood. */
export function typedPath(path: string): string {
  return resolve((isUnderNpm() && process.env.INIT_CWD) || '.', path);
}

/** Spells a verb, such as `runs --limit 5`, as a command that works when pasted into another terminal. */
export type Spell = (verb: string) => string;

export function spellWith(variables: Record<string, string>): Spell {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value && shellWord(value)}`);
  const program = isUnderNpm() ? 'npm run -s parallax --' : 'parallax';
  return (verb) => [...assignments, program, verb].join(' ');
}

/** The variable may have been set for this one command, so the next has to repeat it. */
export function dataDirVariable(dataDir: string): Record<string, string> {
  return process.env.PARALLAX_DATA_DIR?.trim() ? { PARALLAX_DATA_DIR: dataDir } : {};
}

/** Blanks whichever variables would send a client verb past the saved login, to some other server. */
export function savedLoginOnly(): Record<string, string> {
  const overrides = ['PARALLAX_API_URL', 'PARALLAX_API_KEY'].filter((name) => process.env[name]?.trim());
  return Object.fromEntries(overrides.map((name) => [name, '']));
}
