import { localUrlOf, readLogin, readPersonalLogin, readRunnerLogin, SetupError, type Settings } from '#platform/config';
import { currentRun, type CurrentRun } from '../in-run/current-run.js';
import type { CommandLine } from '../invocation.js';
import { withoutEndSlash } from '../words.js';

export interface Login {
  apiUrl: string;
  apiKey: string;
  /** Where the key came from, which decides the advice when the server refuses it. */
  keySource: 'environment' | 'personal' | 'saved' | 'run';
}

function identityOf(apiUrl: string): string {
  const url = new URL(apiUrl);
  if (url.hostname === 'localhost') url.hostname = '127.0.0.1';
  return withoutEndSlash(url.href);
}

export const isSameServer = (a: string, b: string) => identityOf(a) === identityOf(b);

/** Reads nothing from the data folder. The run's key goes only to the run's server. */
function loginInRun({ key, serverUrl, givenKey }: CurrentRun, settings: Settings): Login {
  if (givenKey)
    return { apiUrl: settings.apiUrl ?? serverUrl ?? localUrlOf(settings), apiKey: givenKey, keySource: 'environment' };
  if (key && serverUrl) return { apiUrl: serverUrl, apiKey: key, keySource: 'run' };
  throw new SetupError('Inside a run the CLI acts as that run, which needs PARALLAX_RUN_KEY and PARALLAX_SERVER_URL.');
}

/** Prefers the environment to a person's session, and that to the saved login. A saved key goes only to the server it was saved for. */
export function findLogin(settings: Settings, commandLine: CommandLine): Login {
  const run = currentRun();
  if (run) return loginInRun(run, settings);
  const { dataDir, apiKey } = settings;
  const personal = apiKey ? undefined : readPersonalLogin(dataDir);
  if (personal && isSameServer(personal.apiUrl, settings.apiUrl ?? personal.apiUrl))
    return { ...personal, keySource: 'personal' };
  const saved = settings.apiUrl && apiKey ? undefined : readLogin(dataDir);
  const apiUrl = settings.apiUrl ?? saved?.apiUrl ?? localUrlOf(settings);
  if (apiKey) return { apiUrl, apiKey, keySource: 'environment' };

  if (!saved) {
    throw new SetupError(
      settings.apiUrl
        ? `There is no key for ${apiUrl}. Set PARALLAX_API_KEY, or sign in:\n  ${commandLine('login')}`
        : `There is no saved login in ${dataDir}. Set PARALLAX_API_URL and PARALLAX_API_KEY, or start a server:\n  ${commandLine('up')}`,
    );
  }
  if (!isSameServer(apiUrl, saved.apiUrl)) {
    throw new SetupError(`The saved key is for ${saved.apiUrl}, so it is not sent to ${apiUrl}. Set PARALLAX_API_KEY.`);
  }
  if (!saved.apiKey && readRunnerLogin(dataDir)) {
    throw new SetupError(
      `This machine is a runner, and its key cannot do this. Set PARALLAX_API_KEY to a user key of ${apiUrl}, or save one:\n  ${commandLine('init --user-key KEY')}`,
    );
  }
  if (!saved.apiKey) {
    throw new SetupError(
      `The saved login in ${dataDir} has no key. Set PARALLAX_API_KEY, or make a new one:\n  ${commandLine('org recover')}`,
    );
  }
  return { apiUrl, apiKey: saved.apiKey, keySource: 'saved' };
}
