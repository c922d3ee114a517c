import { resolve } from 'node:path';
import { shellWord } from '#rules';

const isUnderNpm = () => process.env.npm_package_name === 'parallax';

/** Resolves a path from where the person typed it. npm runs scripts in the package's folder, and sets INIT_CWD. */
export function typedPath(path: string): string {
  return resolve((isUnderNpm() && process.env.INIT_CWD) || '.', path);
}

/** For a path that is also printed: it stays as it was typed, unless npm has changed the working folder. */
export const shownPath = (path: string): string => (isUnderNpm() ? typedPath(path) : path);

/** Turns a verb, such as `runs --limit 5`, into a command line that works when pasted into another terminal. */
export type CommandLine = (verb: string) => string;

export function commandLineWith(variables: Record<string, string>): CommandLine {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value && shellWord(value)}`);
  const program = isUnderNpm() ? 'npm run -s parallax --' : 'parallax';
  return (verb) => [...assignments, program, verb].join(' ');
}

/** PARALLAX_DATA_DIR may have been set for this one command, so a suggested command has to repeat it. */
export function dataDirVariable(dataDir: string): Record<string, string> {
  return process.env.PARALLAX_DATA_DIR?.trim() ? { PARALLAX_DATA_DIR: dataDir } : {};
}

/** Blanks the variables that would make a client verb ignore the saved login and go to some other server. */
export function savedLoginOnly(): Record<string, string> {
  const overrides = ['PARALLAX_API_URL', 'PARALLAX_API_KEY'].filter((name) => process.env[name]?.trim());
  return Object.fromEntries(overrides.map((name) => [name, '']));
}

export const commandLineFor = (dataDir: string) => commandLineWith(dataDirVariable(dataDir));

/** The named variables of this process, and no others. */
export const onlyVariables = (...names: string[]) => Object.fromEntries(names.map((name) => [name, process.env[name]]));
