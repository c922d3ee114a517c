import { defaultConfigPath, readEnvironment, readSettings, SetupError } from '#platform/config';
import { suggest } from '#rules';
import { CODING_CLIS } from '../finders/coding-clis.js';
import { ConfigDraft } from '../init/config-draft.js';
import { openDialogue } from '../init/dialogue.js';
import { commandLineFor } from '../invocation.js';
import { runningProcesses } from '../lifecycle/process-records.js';
import { currentLaunch, launchFrom } from '../lifecycle/start.js';
import { isolationFor } from '../serve/isolation.js';
import { cliOf, type SignInAgent } from './logins.js';
import { LONGEST_TOKEN, saveClaudeToken, signIn } from './sign-in.js';

async function pipedToken(): Promise<string> {
  let text = '';
  for await (const piece of process.stdin.setEncoding('utf8')) {
    text += String(piece);
    if (text.length > 2 * LONGEST_TOKEN) break;
  }
  if (!text.trim())
    throw new SetupError('Run this in a terminal, or give the token from "claude setup-token" on standard input.');
  return text.trim();
}

/** The entry is not validated, since the variable that it lacks may be the very token that is to be saved. */
function agentIn(draft: ConfigDraft, profile: string): SignInAgent {
  const agents = draft.entries('agents');
  const agent = agents.find((entry) => entry.profile === profile);
  const names = agents.map((entry) => String(entry.profile));
  if (!agent) throw new SetupError(`${draft.path} has no agent "${profile}".${suggest(profile, names)}`);
  const command = agent.command ? [agent.command].flat().map(String) : undefined;
  return {
    ...(agent as unknown as SignInAgent),
    executor: String(agent.executor) as SignInAgent['executor'],
    command,
  };
}

export async function signInVerb(profile: string, flags: string[], options: { config?: string }): Promise<void> {
  const settings = readSettings(readEnvironment());
  const { dataDir } = settings;
  const { config = defaultConfigPath(settings) } = launchFrom(settings, options, currentLaunch(dataDir));
  const draft = new ConfigDraft(config, dataDir);
  const agent = agentIn(draft, profile);
  const cli = cliOf(agent);
  if (!cli) throw new SetupError(`${profile} is not Claude Code, Codex or OpenCode. Give it its key in the config.`);
  const isolation = isolationFor(settings, config);
  if (cli !== 'claude' && !isolation.isOn(agent.isolation))
    throw new SetupError(`${profile} is not confined, so it uses your own login. Sign in to ${cli} as you usually do.`);

  const dialogue = openDialogue(false, `Signing ${profile} in to ${CODING_CLIS[cli].title}.`);
  const context = { agent, cli, flags, dataDir, isolation, draft, dialogue };
  if (cli === 'claude' && !dialogue.canAsk) saveClaudeToken(context, await pipedToken());
  else await signIn(context);
  const needsReload = cli === 'claude' && runningProcesses(dataDir).length > 0;
  const next = needsReload ? ` Put it in force: ${commandLineFor(dataDir)('reload')}` : '';
  dialogue.end(`${profile} has a login of its own.${next}`);
}
