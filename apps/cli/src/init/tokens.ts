import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { serverOf, type SourceWith } from '#descriptions';

const TOOL_WITHIN_MS = 10_000;

export interface FoundToken {
  token: string;
  /** Where the token was found, in words for a person. */
  source: string;
}

/** Yields the best token first. A source's tool may open a keychain, so it is asked only when no variable's token works. */
export async function* findTokens(
  { provider, api, tool }: SourceWith<'api'>,
  environment: NodeJS.ProcessEnv,
  apiUrl: string | undefined,
): AsyncGenerator<FoundToken> {
  const server = serverOf({ provider, apiUrl })!;
  for (const name of api.tokenVariables(server)) {
    const token = environment[name]?.trim();
    if (token) yield { token, source: name };
  }
  if (!tool?.login) return;
  // The token variables are hidden from the tool, which would otherwise only repeat them.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !tool.tokenVariables.includes(name)));
  const words = tool.login.tokenArguments(server);
  const asked = promisify(execFile)(tool.program, words, { env, timeout: TOOL_WITHIN_MS });
  const token = (await asked.catch(() => undefined))?.stdout.trim();
  if (token) yield { token, source: [tool.program, ...words].join(' ').replace(/ -.*/, '') };
}

export const tokenAdviceFor = ({ api, tool }: SourceWith<'api'>) =>
  `Set ${api.savedAs} to ${api.tokenAdvice}${tool?.login ? `, or run "${tool.login.command}"` : ''}.`;
