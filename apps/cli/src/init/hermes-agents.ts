import { suggest } from '#rules';
import { diagnoseHermes, profileAddress, type HermesAddress } from '#runner/executors';
import { counted } from '#wording';
import { findCodingClis } from '../finders/coding-clis.js';
import { findHermesProfiles, hermesHome, isLoopback, type HermesProfile } from '../finders/hermes-install.js';
import type { Entry } from './config-draft.js';
import { probeProfile, type ProfileProbe } from './hermes-probe.js';
import { askLogins, profilesGivenLogins } from './logins.js';
import type { Setup } from './setup.js';

const variableFor = (name: string) => `HERMES_KEY_${name.toUpperCase().replace(/\W/g, '_')}`;

function isAt({ baseUrl }: Entry, addresses: string[]): boolean {
  const known = addresses.filter((url) => URL.canParse(url)).map(profileAddress);
  return typeof baseUrl === 'string' && URL.canParse(baseUrl) && known.includes(profileAddress(baseUrl));
}

/** Finds the profile's agent by address first and then by name, since the person may have renamed the agent. */
function indexIn(agents: Entry[], { profile, address, works }: ProfileProbe): number {
  // The usual port is only a guess for a named profile, so an agent at that address may be another profile's.
  const likely = profile.addresses.filter((url) => profile.name === 'default' || url !== profile.shared.listener);
  const found = agents.findIndex((agent) => isAt(agent, works && address ? [address.baseUrl] : likely));
  return found >= 0 ? found : agents.findIndex((agent) => agent.profile === profile.name);
}

async function addAgent(setup: Setup, { profile, address }: ProfileProbe): Promise<void> {
  const { draft, dialogue } = setup;
  if (!address) return;
  const { name, approvalSeconds } = profile;
  const logins = await askLogins(setup, name, {});
  draft.add('agents', {
    profile: name,
    executor: 'hermes',
    baseUrl: address.baseUrl,
    apiKey: draft.keepSecret(variableFor(name), address.apiKey),
    ...logins,
    ...(approvalSeconds && { hermesApprovalSeconds: approvalSeconds }),
  });
  dialogue.say(`Added the agent ${name}.`);
}

/** A remote gateway that is down does not count as broken: it may be asleep, and its profile only a namesake. */
async function isBroken(present: HermesAddress, { names }: HermesProfile): Promise<boolean> {
  if (!URL.canParse(present.baseUrl)) return true;
  const { kind } = await diagnoseHermes(present, names);
  return kind !== 'ready' && (kind !== 'down' || isLoopback(present.baseUrl));
}

/** An agent's address and key are replaced only if they do not work and the profile's present ones do. */
async function repairAgent(setup: Setup, { profile, address, works }: ProfileProbe, index: number): Promise<void> {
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
  for (const [field, login] of Object.entries(await askLogins(setup, profile.name, agent)))
    draft.set('agents', index, field, login);
}

async function chooseProfiles({ options, dialogue, draft }: Setup, probes: ProfileProbe[]): Promise<string[]> {
  const fresh = probes.filter((probe) => indexIn(draft.entries('agents'), probe) < 0);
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
  for (const name of [...(options.profile ?? []), ...profilesGivenLogins(options)]) {
    if (!names.includes(name)) dialogue.refuse(`${home} has no profile "${name}".${suggest(name, names)}`);
  }
  if (!profiles.length) {
    const problem = `There is no Hermes profile in ${home}.`;
    if (options.hermesHome) dialogue.refuse(problem);
    else if (!findCodingClis().length) dialogue.warn(`${problem} If Hermes is elsewhere, give --hermes-home.`);
    return;
  }
  // The folder is saved, so that `preflight` and the next `init` look in the same place.
  if (options.hermesHome && draft.environment.HERMES_HOME !== home) draft.setVariable('HERMES_HOME', home);

  dialogue.say(`Found ${counted(profiles.length, 'Hermes profile')} in ${home}.`);
  const probes = await Promise.all(
    profiles.filter(({ name }) => options.profile?.includes(name) ?? true).map(probeProfile),
  );
  for (const { profile, works, report } of probes) {
    for (const problem of profile.problems) dialogue.warn(problem);
    dialogue[works ? 'say' : 'warn'](`${profile.name}: ${report}`);
  }
  const chosen = await chooseProfiles(setup, probes);
  const earlier = draft.entries('agents');
  const taken = new Set<string>();
  for (const probe of probes) {
    const { name } = probe.profile;
    const index = indexIn(earlier, probe);
    const address = probe.address && profileAddress(probe.address.baseUrl);
    if (index < 0 && !chosen.includes(name)) continue;
    if (address && taken.has(address)) {
      dialogue.warn(
        `${name} is left out: another profile has its address, ${address}. Give it an API_SERVER_PORT of its own.`,
      );
      continue;
    }
    if (address) taken.add(address);
    await (index < 0 ? addAgent(setup, probe) : repairAgent(setup, probe, index));
  }
  const added = draft.entries('agents').map(({ profile }) => profile);
  for (const name of names) if (!added.includes(name)) setup.leftOut.add(name);
}
