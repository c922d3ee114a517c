import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { secretsInVariables } from '#rules';
import { makeFolder, replaceFileSync } from './durable-files.js';
import { assignInEnvText, parseEnvText } from './env-text.js';
import { SetupError } from './errors.js';
import { readSettings } from './settings.js';
import { readTextFile } from './text-file.js';

const HEADING =
  '# Settings, and the values of ${NAME} in parallax.yaml. A variable in the environment wins over its line here.\n';

export const envFilePath = (dataDir: string) => join(dataDir, 'parallax.env');

/** Only the process's environment can name the data folder, since `parallax.env` is inside it. */
export const dataDirOf = ({ PARALLAX_DATA_DIR }: NodeJS.ProcessEnv = process.env) =>
  readSettings({ PARALLAX_DATA_DIR }).dataDir;

const textOf = (path: string) => (existsSync(path) ? readTextFile(path, 'the variables in') : HEADING);

export function readSavedVariables(dataDir: string): Record<string, string> {
  const path = envFilePath(dataDir);
  const { variables, brokenLines } = parseEnvText(textOf(path));
  // The line itself is not shown: it may be half a secret.
  const problems = brokenLines.map((line) => `${path}, line ${line}: must be NAME=VALUE, with any quote closed`);
  if (problems.length) throw new SetupError(problems.join('\n'));
  return variables;
}

export function saveVariables(dataDir: string, variables: Record<string, string>): void {
  const path = envFilePath(dataDir);
  makeFolder(dataDir);
  replaceFileSync(path, assignInEnvText(textOf(path), variables), 0o600);
}

/**
 * The variables of `parallax.env`, overridden by the process's own. `process.env` is left alone, so no agent inherits
 * the file's variables, and a reload sees their changes.
 */
export function readEnvironment(own: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const present = Object.entries(own).filter(([, value]) => value?.trim());
  const { PARALLAX_DATA_DIR } = own;
  return { ...readSavedVariables(dataDirOf(own)), ...Object.fromEntries(present), PARALLAX_DATA_DIR };
}

export const savedSecrets = (dataDir: string) => secretsInVariables(readSavedVariables(dataDir));
