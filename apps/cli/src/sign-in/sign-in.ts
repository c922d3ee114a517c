import { chmodSync, existsSync, lstatSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder, SetupError } from '#platform/config';
import { inheritedEnvironment, loginFileOf } from '#runner/executors';
import type { Isolation } from '#runner/processes';
import type { CodingCli } from '../finders/coding-clis.js';
import type { ConfigDraft } from '../init/config-draft.js';
import type { Dialogue } from '../init/dialogue.js';
import { runInForeground } from '../signals.js';
import { CLAUDE_TOKEN, loginPathOf, type SignInAgent } from './logins.js';

export const LONGEST_TOKEN = 1000;

const LOGIN_VERBS: Record<CodingCli, string[]> = {
  claude: ['setup-token'],
  codex: ['login'],
  opencode: ['auth', 'login'],
};

export interface SignInContext {
  agent: SignInAgent;
  cli: CodingCli;
  /** Flags that are passed to the CLI's own login command. */
  flags: string[];
  dataDir: string;
  isolation: Isolation;
  draft: ConfigDraft;
  dialogue: Dialogue;
}

/**
 * Runs the CLI's own login, unconfined, and lets `collect` take what it left. The home folder is new and lies in the
 * data folder, so the login reads nothing that an agent wrote and leaves the user's own login alone.
 */
async function runLogin(
  { agent, cli, flags, dataDir }: SignInContext,
  collect?: (home: string) => void,
): Promise<void> {
  makeFolder(dataDir);
  const home = mkdtempSync(join(dataDir, 'sign-in-'));
  const inherited = inheritedEnvironment((name) => ['TERM', 'COLORTERM', 'NO_COLOR', 'BROWSER'].includes(name));
  const env = {
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !name.startsWith('XDG_'))),
    PATH: agent.env?.PATH ?? inherited.PATH,
    HOME: home,
  };
  const program = (agent.executor === cli && agent.command) || [cli];
  try {
    await runInForeground([...program, ...LOGIN_VERBS[cli], ...flags], { cwd: home, env });
    collect?.(home);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

function placeLogin({ agent, cli, isolation }: SignInContext, home: string): void {
  const made = join(home, loginFileOf({ executor: cli }) ?? '');
  if (!existsSync(made)) throw new SetupError(`${cli} saved no login.`);
  chmodSync(made, 0o600);
  const place = loginPathOf(agent, isolation);
  // The agent may have left anything there. A rename replaces a link without following it, but not a folder.
  if (lstatSync(place, { throwIfNoEntry: false })?.isDirectory()) renameSync(place, join(home, 'displaced'));
  renameSync(made, place);
}

/** Saves a token of `claude setup-token` in `parallax.env`, and names it in the agent's `env`. */
export function saveClaudeToken({ agent, draft, dialogue }: SignInContext, token: string): void {
  if (token.length > LONGEST_TOKEN || !/^sk-ant-oat[\w-]+$/.test(token))
    throw new SetupError('That is not a token from "claude setup-token", which begins with sk-ant-oat.');
  const index = draft.entries('agents').findIndex(({ profile }) => profile === agent.profile);
  draft.replaceSecret('agents', index, ['env', CLAUDE_TOKEN], CLAUDE_TOKEN, token);
  draft.save();
  if (agent.env?.ANTHROPIC_API_KEY)
    dialogue.warn(
      "Claude Code prefers ANTHROPIC_API_KEY, which is billed for each call. Take it out of the agent's env.",
    );
}

/** Gives the agent a login of its own. If this throws, its earlier login is as it was. */
export async function signIn(context: SignInContext): Promise<void> {
  if (context.cli !== 'claude') return runLogin(context, (home) => placeLogin(context, home));
  await runLogin(context);
  saveClaudeToken(context, await context.dialogue.secret('Paste the token that Claude Code printed.'));
}
