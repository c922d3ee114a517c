import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { serverOf, type SourceWith } from '#descriptions';

const TOOL_WITHIN_MS = 10_000;

export interface FoundToken {
  token: string;
  /** Where the token was found, in words for a person. */
  source: string;
}

/** For a server that a clone's remote led to, which the person has not named. */
export interface Caution {
  /** Asks whether the login of the source's tool may be used. */
  mayUseTool(program: string): Promise<boolean>;
  /** Asks whether a variable's token is meant for that server. */
  maySend(variable: string, server: string): Promise<boolean>;
}

/** A variable does not say which self-hosted server its token is for, and the clone may be of somebody else's server. */
function mayBelongToAnother({ provider }: SourceWith<'api'>, apiUrl: string | undefined): boolean {
  if (!apiUrl || serverOf({ provider, apiUrl }) === serverOf({ provider })) return false;
  return !['localhost', '127.0.0.1', '[::1]'].includes(new URL(apiUrl).hostname);
}

/** Any server can claim to be a source's, so one that was only found is not sent the token of that source's public service. */
export function tokenVariablesAt(
  { provider, api }: SourceWith<'api'>,
  apiUrl: string | undefined,
  isOnlyFound: boolean,
) {
  const [server, publicServer] = [serverOf({ provider, apiUrl })!, serverOf({ provider })];
  const withheld = isOnlyFound && publicServer && publicServer !== server ? api.tokenVariables(publicServer) : [];
  return api.tokenVariables(server).filter((name) => !withheld.includes(name));
}

/** Yields the best token first. A source's tool may open a keychain, so it is asked only when no variable's token works. */
export async function* findTokens(
  source: SourceWith<'api'>,
  environment: NodeJS.ProcessEnv,
  apiUrl: string | undefined,
  caution?: Caution,
): AsyncGenerator<FoundToken> {
  const { provider, tool } = source;
  const server = serverOf({ provider, apiUrl })!;
  for (const name of tokenVariablesAt(source, apiUrl, !!caution)) {
    const token = environment[name]?.trim();
    if (!token) continue;
    if (!caution || !mayBelongToAnother(source, apiUrl) || (await caution.maySend(name, server)))
      yield { token, source: name };
  }
  if (!tool?.login || (caution && !(await caution.mayUseTool(tool.program)))) return;
  // The token variables are hidden from the tool, which would otherwise only repeat them.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !tool.tokenVariables.includes(name)));
  const words = tool.login.tokenArguments(server);
  const asked = promisify(execFile)(tool.program, words, { env, timeout: TOOL_WITHIN_MS });
  const token = (await asked.catch(() => undefined))?.stdout.trim();
  if (token) yield { token, source: [tool.program, ...words].join(' ').replace(/ -.*/, '') };
}

export const tokenAdviceFor = ({ api, tool }: SourceWith<'api'>) =>
  `Set ${api.savedAs} to ${api.tokenAdvice}${tool?.login ? `, or run "${tool.login.command}"` : ''}.`;
