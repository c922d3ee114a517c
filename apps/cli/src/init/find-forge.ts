import { serverOf, sourcesWith, type SourceWith } from '#descriptions';
import { parseJson } from '#runner/executors';
import { flagIn, projectFlagsOf } from '../source-flags.js';
import type { Entry } from './config-draft.js';
import type { InitOptions } from './setup.js';

const ANSWER_WITHIN_MS = 10_000;

const FORGES = sourcesWith('watching', 'api', 'code');

export interface FoundForge {
  source: SourceWith<'watching' | 'api' | 'code'>;
  /** Undefined for the source's public service. */
  apiUrl: string | undefined;
}

/** The request carries no token, since it is not yet known whose server this is. */
async function askServer(source: FoundForge['source'], site: string): Promise<FoundForge> {
  const { selfHosted } = source.code;
  const apiUrl = selfHosted.apiUrlAt(site);
  const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
  const response = await fetch(apiUrl + selfHosted.probePath, { redirect: 'manual', signal });
  const isJson = response.headers.get('content-type')?.includes('json');
  const body = isJson ? parseJson(await response.text()) : await response.body?.cancel();
  if (!selfHosted.isOwnAnswer(response.headers, Object(body) as Record<string, unknown>))
    throw new Error(`${site} is not ${source.name}.`);
  return { source, apiUrl };
}

/** `remote` is as `plainRemote` gives it. Flags and the config's projects come first, and the server is asked last. */
export async function findForge(remote: string, options: InitOptions, projects: Entry[]) {
  const { protocol, host, hostname, pathname } = new URL(remote);
  const isWeb = protocol.startsWith('http');
  // An ssh address says nothing of the port or the sub-path of the server's API.
  const server = isWeb ? host + pathname.split('/').slice(0, -2).join('/') : hostname;
  const isAt = (known: string | undefined) =>
    !!known && (isWeb ? [known, `www.${known}`] : [known.split(/[:/]/, 1)[0], `ssh.${known}`]).includes(server);

  const flagged = FORGES.map((source) => ({ source, apiUrl: flagIn<string>(options, projectFlagsOf(source).apiUrl) }));
  const known = FORGES.flatMap((source): FoundForge[] => [
    { source, apiUrl: undefined },
    ...projects.flatMap(({ provider, apiUrl }) =>
      provider === source.provider && typeof apiUrl === 'string' && URL.canParse(apiUrl) ? { source, apiUrl } : [],
    ),
  ]);
  const site = `${isWeb ? protocol : 'https:'}//${server}`;
  return (
    flagged.find(({ apiUrl }) => apiUrl) ??
    known.find(({ source, apiUrl }) => isAt(serverOf({ provider: source.provider, apiUrl }))) ??
    (await Promise.any(FORGES.map((source) => askServer(source, site))).catch(() => undefined))
  );
}

/** How to say which forge a remote is on, when it cannot be found. */
export const FORGE_FLAGS = FORGES.map((source) => `--${projectFlagsOf(source).sources}`).join(' or ');
