import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { codingEnvironment } from '#runner/executors';
import type { Isolation } from '#runner/processes';
import { CODING_CLI_NAMES, type CodingAgent, type CodingCli } from '../finders/coding-clis.js';

export const CLAUDE_TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN';

/** The variables that stand in for a login. OpenAI's usual key does not sign Codex in, but another provider's may. */
const KEYS: Record<CodingCli, RegExp> = {
  claude: /^(CLAUDE_CODE_OAUTH_TOKEN|ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/,
  codex: /^(?!OPENAI_API_KEY$)\w+_API_KEY$/,
  opencode: /_API_KEY$/,
};

export type SignInAgent = Pick<CodingAgent, 'profile' | 'executor' | 'command' | 'env' | 'isolation'>;

/** The CLI whose login an agent uses. An ACP agent is known by its program's name, such as `codex-acp`. */
export function cliOf({ executor, command }: { executor: string; command?: string[] }): CodingCli | undefined {
  const name = executor === 'acp' ? basename(command?.[0] ?? '') : executor;
  return CODING_CLI_NAMES.find((cli) => name.startsWith(cli));
}

export const hasKey = (agent: SignInAgent, cli: CodingCli) =>
  Object.entries(codingEnvironment(agent)).some(([name, value]) => value?.trim() && KEYS[cli].test(name));

export const loginPathOf = ({ profile }: SignInAgent, isolation: Isolation) =>
  join(isolation.loginFolder(profile), 'auth.json');

/** The agent can write that folder, so the file is not opened and a link does not count. */
export const hasLoginFile = (agent: SignInAgent, isolation: Isolation) =>
  lstatSync(loginPathOf(agent, isolation), { throwIfNoEntry: false })?.isFile() ?? false;
