import { readRunnerLogin, SetupError, type RunnerLogin, type Settings } from '#platform/config';
import { isSameServer } from '../client/login.js';
import { commandLineWith } from '../invocation.js';

/** What a machine runs, and the verb that runs it in the foreground. */
export const VERB_OF_MODE = { 'all-in-one': 'up', runner: 'runner', server: 'server' } as const;

export type Mode = keyof typeof VERB_OF_MODE;

export const MODES = Object.keys(VERB_OF_MODE) as Mode[];

export const isRunnerKey = (key: string | undefined): key is string => key?.startsWith('prx_rnr_') ?? false;

/** A machine that has a runner key is a runner. */
export function defaultMode({ dataDir, apiKey }: Settings): Mode {
  return isRunnerKey(apiKey) || readRunnerLogin(dataDir) ? 'runner' : 'all-in-one';
}

/** Prefers the environment to what `init` saved. A saved key goes only to the server it was saved for. */
export function findRunnerLogin({ dataDir, apiUrl, apiKey }: Settings): RunnerLogin {
  if (apiUrl && isRunnerKey(apiKey)) return { apiUrl, apiKey };
  const saved = readRunnerLogin(dataDir);
  if (saved && isSameServer(apiUrl ?? saved.apiUrl, saved.apiUrl))
    return isRunnerKey(apiKey) ? { ...saved, apiKey } : saved;
  const commandLine = commandLineWith({});
  throw new SetupError(
    'A runner needs PARALLAX_API_URL, and a runner key (prx_rnr_…) in PARALLAX_API_KEY. ' +
      `Make one where the server runs: ${commandLine('keys create --scope runner')}\n` +
      (saved
        ? `The saved runner key is for ${saved.apiUrl}, so it is not sent to ${apiUrl}.`
        : `To save both on this machine: ${commandLine('init --mode runner')}`),
  );
}
