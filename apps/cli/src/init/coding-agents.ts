import { suggest } from '#rules';
import {
  CLAUDE_CLOUDS,
  CODING_CLIS,
  findCodingClis,
  installAdvice,
  isCodingCli,
  type CodingCli,
} from '../finders/coding-clis.js';
import { listedWithAnd } from '../words.js';
import { freeName } from './config-draft.js';
import { addRepository } from './repository.js';
import type { Checkout, Setup } from './setup.js';

/** These variables point to the user's own folders, which a confined agent cannot see. */
const OWN_FOLDERS = ['CLAUDE_CONFIG_DIR', 'CODEX_HOME'];

async function chooseClis({ options, dialogue, draft, clone, hadAgents }: Setup): Promise<CodingCli[]> {
  if (options.cli === false) return [];
  const installed = findCodingClis();
  const named = options.cli?.map((name) => name.trim().toLowerCase());
  for (const name of named ?? []) {
    const known = Object.keys(CODING_CLIS);
    if (!isCodingCli(name)) dialogue.refuse(`--cli takes ${known.join(', ')}, not "${name}".${suggest(name, known)}`);
    else if (!installed.includes(name)) dialogue.refuse(`${name} is not on the PATH. Run: ${installAdvice(name)}`);
  }
  const agents = draft.entries('agents');
  const fresh = installed.filter((name) => !agents.some(({ executor }) => executor === name));
  if (named || !fresh.length) return fresh.filter((name) => named?.includes(name));

  // If the config has agents already, no CLI is preselected, so an unattended `init` adds none by surprise.
  // A first `init` in a clone is for coding, whatever Hermes profiles it has just found.
  const initial = !agents.length || (clone && !hadAgents) ? fresh : [];
  const advice = dialogue.canAsk || initial.length ? '' : ` To add one as an agent, give --cli ${fresh[0]}.`;
  dialogue.say(`Found ${listedWithAnd(fresh.map((name) => CODING_CLIS[name].title))}.${advice}`);
  const choices = fresh.map((name) => ({ value: name, label: CODING_CLIS[name].title }));
  const question = 'Which coding CLIs should become agents? An agent runs commands without asking you.';
  return (await dialogue.chooseMany(question, choices, initial)).filter(isCodingCli);
}

/** A billed key is often in the shell for some other program, so it is used only if the person agrees. */
async function choosePayingKeys({ options, dialogue, draft }: Setup, name: CodingCli): Promise<string[]> {
  const { title, payingKeys } = CODING_CLIS[name];
  const keys = payingKeys.filter((key) => draft.environment[key]?.trim());
  if (!keys.length) {
    if (name === 'codex' && draft.environment.OPENAI_API_KEY)
      dialogue.warn('OPENAI_API_KEY does not sign Codex in. Sign it in, or give a key as CODEX_API_KEY.');
    return [];
  }
  if (options.useApiKey) return keys;
  const listed = keys.join(' and ');
  if (!dialogue.canAsk) {
    const env = keys.map((key) => `${key}: '\${${key}}'`).join(', ');
    dialogue.warn(
      `${title} will use its own sign-in, and not ${listed}, which is billed for each call. ` +
        `If it has no sign-in, add env: { ${env} } to the agent. Next time, --use-api-key does that.`,
    );
  }
  const choices = [
    { value: 'sign-in', label: 'Its own sign-in', hint: 'your subscription, if you have one' },
    { value: 'key', label: listed, hint: 'billed for each call, even if you have a subscription' },
  ];
  return (await dialogue.choose(`How should ${title} pay?`, choices, 'sign-in')) === 'key' ? keys : [];
}

/** Undefined keeps the sandbox's default: Parallax's sandbox allows the network, and Codex's own does not. */
async function chooseNetwork({ options, dialogue, isolation }: Setup): Promise<boolean | undefined> {
  if (options.codexNetwork) return true;
  if (isolation.isOn(undefined)) return undefined;
  if (!dialogue.canAsk) {
    dialogue.say(
      "Codex's commands get no network. For reaching a tracker and for installing packages, set network: true on the agent.",
    );
    return undefined;
  }
  const choices = [
    { value: 'yes', label: 'Yes', hint: 'git push, installing packages and the templates that read a tracker need it' },
    { value: 'no', label: 'No', hint: 'its sandbox stays offline' },
  ];
  return (await dialogue.choose("May Codex's commands use the network?", choices, 'yes')) === 'yes' || undefined;
}

/** A service has none of this shell's variables, so those that sign the CLI in are kept for it. */
async function addAgent(setup: Setup, name: CodingCli): Promise<void> {
  const { draft, dialogue } = setup;
  const isConfined = setup.isolation.isOn(undefined);
  const taken = draft.entries('agents').map(({ profile }) => profile);
  const profile = freeName(name, (candidate) => taken.includes(candidate));
  const valueOf = (variable: string) => draft.environment[variable]?.trim() ?? '';
  const clouds = Object.entries(name === 'claude' ? CLAUDE_CLOUDS : {}).filter(([cloud]) => valueOf(cloud));
  const settings = [...CODING_CLIS[name].settings, ...clouds.flat(2)].filter(
    (variable) => valueOf(variable) && !(isConfined && OWN_FOLDERS.includes(variable)),
  );
  const keys = await choosePayingKeys(setup, name);
  const kept = [...keys, ...settings];
  const env = Object.fromEntries(kept.map((variable) => [variable, draft.keepSecret(variable, valueOf(variable))]));
  const network = name === 'codex' && (await chooseNetwork(setup));
  draft.add('agents', { profile, executor: name, ...(network && { network }), ...(kept.length > 0 && { env }) });
  const payment = keys.length ? `${keys.join(' and ')}, which is billed for each call` : 'its own sign-in';
  dialogue.say(
    `Added the agent ${profile}, with ${payment}.${settings.length ? ` It keeps ${settings.join(', ')}.` : ''}`,
  );
  const cloudLogin = settings.includes('AWS_PROFILE')
    ? '~/.aws'
    : settings.includes('GOOGLE_APPLICATION_CREDENTIALS') && valueOf('GOOGLE_APPLICATION_CREDENTIALS');
  if (isConfined && cloudLogin)
    dialogue.warn(
      `The sandbox hides ${cloudLogin}. To let ${profile} use it, give it isolation: { read: [${cloudLogin}] }.`,
    );
}

export async function addCodingAgents(setup: Setup): Promise<Checkout | undefined> {
  const chosen = await chooseClis(setup);
  for (const name of chosen) await addAgent(setup, name);
  return addRepository(setup, chosen.length > 0);
}
