import {
  readLogin,
  readRunnerLogin,
  readSavedVariables,
  saveLogin,
  saveRunnerLogin,
  type RunnerLogin,
} from '#platform/config';
import { isSameServer } from '../client/login.js';
import { checkRunnerKey, checkUserKey } from '../client/server-probe.js';
import { commandLineWith } from '../invocation.js';
import { isRunnerKey } from '../lifecycle/mode.js';
import { addressProblem, withoutEndSlash } from '../words.js';
import type { Setup } from './setup.js';

/** Asks until the server takes the key, or is away and cannot say. */
async function askLogin({ options, settings, dialogue }: Setup): Promise<RunnerLogin> {
  const saved = readRunnerLogin(settings.dataDir);
  let apiUrl = options.server ?? settings.apiUrl ?? saved?.apiUrl;
  for (let isFirst = true; ; isFirst = false) {
    if (!isFirst || !options.server) {
      apiUrl = withoutEndSlash(
        await dialogue.text("What is the server's address?", { initial: apiUrl, validate: addressProblem }),
      );
    }
    if (!apiUrl) {
      dialogue.refuse("A runner needs its server's address: --server URL, or PARALLAX_API_URL.");
      continue;
    }
    // A key goes only to the server that it was set or saved for.
    const ambient = !settings.apiUrl || isSameServer(settings.apiUrl, apiUrl) ? settings.apiKey : undefined;
    const known = [ambient, saved && isSameServer(saved.apiUrl, apiUrl) ? saved.apiKey : undefined].find(isRunnerKey);
    const how = `Make one on the server: ${commandLineWith({})('keys create --scope runner')}`;
    const apiKey =
      (isFirst && (options.runnerKey?.trim() || known)) || (await dialogue.secret(`Paste a runner key. ${how}`));
    if (!/^prx_rnr_[!-~]+$/.test(apiKey)) {
      dialogue.refuse(`A runner needs a runner key (prx_rnr_…): --runner-key, or PARALLAX_API_KEY. ${how}`);
      continue;
    }
    const verdict = await checkRunnerKey({ apiUrl, apiKey });
    if (verdict.kind === 'ok') dialogue.say(`The server at ${apiUrl} takes the runner key.`);
    else if (verdict.kind === 'away') dialogue.warn(`${verdict.problem} The key is saved untested.`);
    else dialogue.refuse(`${verdict.problem} ${how}`);
    if (verdict.kind !== 'refused') return { apiUrl, apiKey };
  }
}

/** Asks for the runner's login. The returned function saves it, and says whether that changed anything. */
export async function prepareServerLogin(setup: Setup): Promise<() => boolean> {
  const { options, settings, dialogue, draft } = setup;
  const { dataDir } = settings;
  const login = await askLogin(setup);
  const { apiUrl } = login;
  let userKey = options.userKey?.trim();
  const verdict = userKey && (await checkUserKey({ apiUrl, apiKey: userKey }));
  if (verdict && verdict.kind === 'refused') {
    dialogue.refuse(`--user-key: ${verdict.problem}`);
    userKey = undefined;
  }
  // Lines that a person put in parallax.env would win over what is saved here.
  const variables = readSavedVariables(dataDir);
  if (variables.PARALLAX_API_URL) draft.setVariable('PARALLAX_API_URL', apiUrl);
  if (variables.PARALLAX_API_KEY) draft.setVariable('PARALLAX_API_KEY', login.apiKey);

  return () => {
    const earlier = readRunnerLogin(dataDir);
    saveRunnerLogin(dataDir, login);
    // A saved admin key may be the only copy, so only another key replaces it.
    if (userKey || !readLogin(dataDir)?.apiKey) saveLogin(dataDir, { apiUrl, apiKey: userKey });
    return earlier?.apiUrl !== apiUrl || earlier.apiKey !== login.apiKey;
  };
}
