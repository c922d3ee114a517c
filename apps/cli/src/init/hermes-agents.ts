import { suggest } from '#rules';
import { diagnoseHermes, profileAddress, type HermesAddress } from '#runner/executors';
import { counted } from '#wording';
import { findHermesProfiles, hermesHome, isLoopback, type HermesProfile } from '../finders/hermes-install.js';
import type { Entry } from './config-draft.js';
import { tryProfile, type Trial } from './hermes-trial.js';
import type { Setup } from './step.js';

const variableFor = (name: string) => `HERMES_KEY_${name.toUpperCase().replace(/\W/g, '_')}`;

const withoutAt = (login: string) => login.replace(/^@/, '');

function loginProblem(login: string): string | undefined {
  return /^[a-z\d][\w-]{0,38}(\[bot\])?$/i.test(withoutAt(login)) ? undefined : `"${login}" is not a GitHub login.`;
}

function isAt({ baseUrl }: Entry, addresses: string[]): boolean {
  const known = addresses.filter((url) => URL.canParse(url)).map(profileAddress);
  return typeof baseUrl === 'string' && URL.canParse(baseUrl) && known.includes(profileAddress(baseUrl));
}

/** By address before name, since the person may have renamed the agent. */
function indexIn(agents: Entry[], { profile, address, works }: Trial): number {
  // A named profile is only tried on the usual port, so an agent at that address may well be another's.
  const likely = profile.addresses.filter((url) => profile.name === 'default' || url !== profile.shared.listener);
  const found = agents.findIndex((agent) => isAt(agent, works && address ? [address.baseUrl] : likely));
  return found >= 0 ? found : agents.findIndex((agent) => agent.profile === profile.name);
}

async function askLogin({ options, dialogue }: Setup, name: string, present: unknown): Promise<string> {
  const given = options.githubLogin?.findLast(([profile]) => profile === name)?.[1];
  const problem = given === undefined ? undefined : loginProblem(given);
  if (problem) dialogue.refuse(problem);
  else if (given) return withoutAt(given);
  if (typeof present === 'string') return present;
  return withoutAt(
    await dialogue.text(`Which GitHub account does ${name} act as? Leave it blank for none.`, {
      validate: loginProblem,
    }),
  );
}

async function addAgent(setup: Setup, { profile, address }: Trial): Promise<void> {
  const { draft, dialogue } = setup;
  if (!address) return;
  const { name, approvalSeconds } = profile;
  const githubLogin = await askLogin(setup, name, undefined);
  draft.add('agents', {
    profile: name,
    executor: 'hermes',
    baseUrl: address.baseUrl,
    apiKey: draft.keepSecret(variableFor(name), address.apiKey),
    ...(githubLogin && { githubLogin }),
    ...(approvalSeconds && { hermesApprovalSeconds: approvalSeconds }),
  });
  dialogue.say(`Added the agent ${name}.`);
}

/** A gateway on another machine may only be asleep, and its profile is not this one for having the same name. */
async function isBroken(present: HermesAddress, { names }: HermesProfile): Promise<boolean> {
  if (!URL.canParse(present.baseUrl)) return true;
  const { kind } = await diagnoseHermes(present, names);
  return kind !== 'ready' && (kind !== 'down' || isLoopback(present.baseUrl));
}

/** What works is left as the person wrote it. What does not is replaced only by what does. */
async function mendAgent(setup: Setup, { profile, address, works }: Trial, index: number): Promise<void> {
  const { draft, dialogue } = setup;
  const agent = draft.entries('agents')[index]!;
  if (agent.executor !== 'hermes')
    return dialogue.warn(`${profile.name} is left out: the config has another kind of agent by that name.`);
  const present = { baseUrl: String(agent.baseUrl), apiKey: String(agent.apiKey) };
  const differs = present.baseUrl !== address?.baseUrl || present.apiKey !== address.apiKey;
  if (address && works && differs && (await isBroken(present, profile))) {
    if (present.baseUrl !== address.baseUrl) draft.set('agents', index, 'baseUrl', address.baseUrl);
    if (present.apiKey !== address.apiKey)
      draft.replaceSecret('agents', index, 'apiKey', variableFor(profile.name), address.apiKey);
    dialogue.say(`Gave the agent ${String(agent.profile)} the profile's present address and key.`);
  }
  const { approvalSeconds } = profile;
  const isThisProfile = isAt(draft.entries('agents')[index]!, profile.addresses);
  if (isThisProfile && approvalSeconds && approvalSeconds !== agent.hermesApprovalSeconds) {
    draft.set('agents', index, 'hermesApprovalSeconds', approvalSeconds);
    dialogue.say(`The agent ${String(agent.profile)} waits ${approvalSeconds} s for an approval, as its profile says.`);
  }
  const login = await askLogin(setup, profile.name, agent.githubLogin);
  if (login && login !== agent.githubLogin) draft.set('agents', index, 'githubLogin', login);
}

async function chooseProfiles({ options, dialogue, draft }: Setup, trials: Trial[]): Promise<string[]> {
  const fresh = trials.filter((trial) => indexIn(draft.entries('agents'), trial) < 0);
  for (const { profile, address } of fresh) {
    if (!address && options.profile?.includes(profile.name))
      dialogue.refuse(`The profile ${profile.name} cannot be added as it is.`);
  }
  const addable = fresh.filter(({ address }) => address);
  const names = addable.map(({ profile }) => profile.name);
  if (options.profile || !names.length) return names;
  const choices = addable.map(({ profile, works }) => ({ value: profile.name, hint: works ? undefined : 'untested' }));
  return dialogue.chooseMany('Which profiles should take work?', choices, names);
}

export async function addHermesAgents(setup: Setup): Promise<void> {
  const { options, dialogue, draft } = setup;
  if (options.hermes === false) return;
  const home = hermesHome(options.hermesHome, draft.environment);
  const profiles = findHermesProfiles(home, options.hermesUrl);
  const names = profiles.map(({ name }) => name);
  for (const name of [...(options.profile ?? []), ...(options.githubLogin ?? []).map(([profile]) => profile)]) {
    if (!names.includes(name)) dialogue.refuse(`${home} has no profile "${name}".${suggest(name, names)}`);
  }
  if (!profiles.length) {
    const problem = `There is no Hermes profile in ${home}.`;
    return options.hermesHome
      ? dialogue.refuse(problem)
      : dialogue.warn(`${problem} If Hermes is elsewhere, give --hermes-home.`);
  }
  // So that `preflight` and the next `init` look in the same place.
  if (options.hermesHome && draft.environment.HERMES_HOME !== home) draft.setVariable('HERMES_HOME', home);

  dialogue.say(`Found ${counted(profiles.length, 'Hermes profile')} in ${home}.`);
  const trials = await Promise.all(
    profiles.filter(({ name }) => options.profile?.includes(name) ?? true).map(tryProfile),
  );
  for (const { profile, works, report } of trials) {
    for (const problem of profile.problems) dialogue.warn(problem);
    dialogue[works ? 'say' : 'warn'](`${profile.name}: ${report}`);
  }
  const chosen = await chooseProfiles(setup, trials);
  const earlier = draft.entries('agents');
  const taken = new Set<string>();
  for (const trial of trials) {
    const { name } = trial.profile;
    const index = indexIn(earlier, trial);
    const address = trial.address && profileAddress(trial.address.baseUrl);
    if (index < 0 && !chosen.includes(name)) continue;
    if (address && taken.has(address)) {
      dialogue.warn(
        `${name} is left out: another profile has its address, ${address}. Give it an API_SERVER_PORT of its own.`,
      );
      continue;
    }
    if (address) taken.add(address);
    await (index < 0 ? addAgent(setup, trial) : mendAgent(setup, trial, index));
  }
  const added = draft.entries('agents').map(({ profile }) => profile);
  for (const name of names) if (!added.includes(name)) setup.leftOut.add(name);
}
