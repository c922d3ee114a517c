import { formatProblem, parseWith } from '#rules';
import { agentsSchema, diagnoseHermes, type HermesAddress, type HermesDiagnosis } from '#runner/executors';
import { hermesAdvice, isUsableKey } from '../finders/hermes-advice.js';
import type { HermesProfile } from '../finders/hermes-install.js';

/** Diagnoses, from nearest to working to furthest. Of several addresses, the nearest one is reported. */
const PROGRESS: HermesDiagnosis['kind'][] = ['ready', 'wrong_key', 'down', 'unserved', 'other_profile', 'not_hermes'];

export interface ProfileProbe {
  profile: HermesProfile;
  /** Set when the profile can be added: it works, or its gateway is merely down. */
  address?: HermesAddress;
  works: boolean;
  report: string;
}

/** The likeliest address comes first. A multiplexing Hermes 0.19 takes only the default profile's key. */
function addressesToTry({ name, key, addresses, shared }: HermesProfile): HermesAddress[] {
  const own = addresses.map((baseUrl) => ({ baseUrl, apiKey: key ?? '' }));
  const isPrefixed = name !== 'default' && shared.isMultiplexed;
  const byDefaultKey = isPrefixed ? [{ baseUrl: `${shared.listener}/p/${name}`, apiKey: shared.key ?? '' }] : [];
  return [...own, ...byDefaultKey].filter(({ apiKey }) => isUsableKey(apiKey));
}

/** Finds the address and key at which a profile answers as itself, or says what stands in the way. */
export async function probeProfile(profile: HermesProfile): Promise<ProfileProbe> {
  const { name, key, names, shared, startFailure } = profile;
  const unusable = (report: string) => ({ profile, works: false, report });
  const tried: (Exclude<HermesDiagnosis, { kind: 'ready' }> & { address: HermesAddress })[] = [];
  for (const address of addressesToTry(profile)) {
    const parsed = parseWith(agentsSchema, [{ profile: name, executor: 'hermes', ...address }]);
    if (!parsed.ok) {
      const problems = parsed.problems.map(({ path, message }) => formatProblem({ path: path.slice(1), message }));
      return unusable(`Check its API_SERVER settings in ${profile.folder}: ${problems.join('; ')}.`);
    }
    const diagnosis = await diagnoseHermes(address, names);
    if (diagnosis.kind === 'ready')
      return { profile, address, works: true, report: `It answers at ${address.baseUrl}.` };
    if (address.apiKey === key) tried.push({ address, ...diagnosis });
  }
  // Whatever refuses a named profile on the usual port is another profile's gateway, and says nothing about this one.
  const isRelevant = ({ address, kind }: (typeof tried)[number]) =>
    kind === 'down' || name === 'default' || address.baseUrl !== shared.listener || tried.length === 1;
  const [furthest] = tried.filter(isRelevant).sort((a, b) => PROGRESS.indexOf(a.kind) - PROGRESS.indexOf(b.kind));
  if (!furthest)
    return unusable(`It has ${key ? 'too short a' : 'no'} key. ${await hermesAdvice('unserved', profile)}`);

  const probe = unusable(`${furthest.problem} ${await hermesAdvice(furthest.kind, profile, key)}`);
  // A gateway that failed to start yields no address, since the fix may well change it.
  return furthest.kind === 'down' && !startFailure ? { ...probe, address: furthest.address } : probe;
}
