import { createHash, randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { createInterface } from 'node:readline';
import {
  forgetPersonalLogin,
  localUrlOf,
  readLogin,
  readPersonalLogin,
  savePersonalLogin,
  SetupError,
  type PersonalLogin,
} from '#platform/config';
import { createParallax, ParallaxError } from '#sdk';
import { aRole } from '#wording';
import { addressProblem, withoutEndSlash } from '../words.js';
import { isSameServer } from './login.js';
import { Output } from './output.js';
import { checkHealth, probeTimeout } from './server-probe.js';
import { clientSettings } from './session.js';

async function firstLine(): Promise<string> {
  const lines = createInterface({ input: process.stdin });
  try {
    for await (const line of lines) if (line.trim()) return line.trim();
  } finally {
    process.stdin.destroy();
  }
  throw new SetupError('No code was given, so nothing was saved.');
}

/** A session that the server no longer knows has ended already. */
async function endOnServer({ apiUrl, apiKey }: PersonalLogin): Promise<void> {
  await createParallax({ baseUrl: apiUrl, apiKey })
    .signOut(probeTimeout())
    .catch((error: unknown) => {
      if (!(error instanceof ParallaxError && error.status === 401)) throw error;
    });
}

/**
 * The person carries the code from the browser to this terminal, and it works only with this process's secret. So
 * whoever merely gets a person to open such a link learns nothing, and a code that is overseen is useless.
 */
export async function logIn(server: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const settings = clientSettings();
  const { dataDir } = settings;
  const out = new Output(json);
  const earlier = readPersonalLogin(dataDir);
  const typed = server ?? settings.apiUrl ?? (earlier ?? readLogin(dataDir))?.apiUrl ?? localUrlOf(settings);
  const problem = addressProblem(typed);
  if (problem) throw new SetupError(`The server's address is refused. ${problem}`);
  const apiUrl = withoutEndSlash(typed);
  const health = await checkHealth(apiUrl);
  if (health.kind !== 'ok') throw new SetupError(`${health.problem} ${health.fix}`);

  const api = createParallax({ baseUrl: apiUrl });
  const { dashboardUrl } = await api.getSignInOptions(probeTimeout());
  const verifier = randomBytes(32).toString('base64url');
  const challenge = createHash('sha256').update(verifier).digest('base64url');
  out.note(
    `Open this in a browser:\n  ${dashboardUrl ?? apiUrl}/terminal?challenge=${challenge}\nThen paste its code here:`,
  );
  const body = { code: await firstLine(), verifier, client: hostname().slice(0, 100) };
  const { key: apiKey } = await api.signIn({ body, ...probeTimeout() });
  savePersonalLogin(dataDir, { apiUrl, apiKey });
  if (earlier)
    await endOnServer(earlier).catch(() => out.note(`The earlier session at ${earlier.apiUrl} is still open.`));

  const me = await createParallax({ baseUrl: apiUrl, apiKey }).getMe(probeTimeout());
  out.result(me, () => `Signed in to ${me.org.name} as ${(me.person ?? me.key).name}, ${aRole(me.role)}.`);
  if (settings.apiKey) out.note('PARALLAX_API_KEY is set, and is used instead of this session until you unset it.');
  else if (settings.apiUrl && !isSameServer(settings.apiUrl, apiUrl))
    out.note('PARALLAX_API_URL names another server, so this session is not used until you unset it.');
}

export async function logOut({ json }: { json?: boolean }): Promise<void> {
  const { dataDir } = clientSettings();
  const out = new Output(json);
  const login = readPersonalLogin(dataDir);
  if (!login) return out.result({ ok: true }, () => 'This terminal was not signed in with "login".');
  forgetPersonalLogin(dataDir);
  await endOnServer(login).catch((cause: unknown) => {
    const message = `The session is forgotten here, but ${login.apiUrl} could not be told. End it in the dashboard, under People.`;
    throw new Error(message, { cause });
  });
  out.result({ ok: true }, () => 'Signed out.');
  if (readLogin(dataDir)?.apiKey) out.note("Commands now use this data folder's saved key again.");
}
