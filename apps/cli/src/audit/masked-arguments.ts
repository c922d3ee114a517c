import { dataDirOf, savedSecrets } from '#platform/config';
import { isSecretName, maskSecrets, secretsInVariables, secretsWithin } from '#rules';
import { currentRun } from '../in-run/current-run.js';

function secretsOfDataFolder(): string[] {
  try {
    return currentRun() ? [] : savedSecrets(dataDirOf());
  } catch {
    // A verb that needs the file says what is wrong with it.
    return [];
  }
}

/** Masks the secrets of the environment and `parallax.env`, passwords in URLs, and flags such as `--user-key`. */
export function maskedArguments(argv: string[]): string[] {
  const followsSecretFlag = (index: number) =>
    /^--[\w-]+$/.test(argv[index - 1] ?? '') && isSecretName(argv[index - 1]!);
  const secrets = [
    ...secretsInVariables(process.env),
    ...secretsOfDataFolder(),
    ...argv.flatMap((argument, index) => (followsSecretFlag(index) ? argument : secretsWithin(argument))),
  ];
  return argv.map((argument) => maskSecrets(argument, secrets));
}
