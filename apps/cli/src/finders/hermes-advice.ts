import { join } from 'node:path';
import { stringify } from 'yaml';
import { MCP_SERVER_NAME } from '#rules';
import { hermesLayout, type HermesLayout, type HermesTrouble } from '#runner/executors';
import { stablePathOf } from '../interpreter.js';
import { BIN } from '../lifecycle/launch.js';
import type { HermesProfile } from './hermes-install.js';

/** Hermes opens no listener if its key is shorter than this. */
const SHORTEST_KEY = 16;

export const isUsableKey = (key = '') => key.length >= SHORTEST_KEY;

const A_KEY = `an API_SERVER_KEY of its own, ${SHORTEST_KEY} characters or more`;

const WITHOUT_FILES: Record<HermesTrouble, string> = {
  down: 'Start the gateway of that profile: "hermes gateway", or up to Hermes 0.20 "hermes -p NAME gateway" for a named one.',
  not_hermes: "Check the address against the profile's API_SERVER_PORT, and that Hermes is up to date.",
  unserved:
    "Check the name after /p/ in the agent's baseUrl. Up to Hermes 0.20, give a named profile a port and a gateway of its own, and leave out /p/.",
  wrong_key: "Set the agent's apiKey to the API_SERVER_KEY in that profile's own .env.",
  other_profile: 'Give each profile an API_SERVER_PORT and a gateway of its own. Then run "init" again.',
};

/**
 * Up to 0.20, multiplexing is never advised. With it on, 0.18 exits as soon as a named profile has a key, and 0.19 then
 * drops that profile's other platforms.
 */
function ownGatewayAdvice({ name, folder, key, hasOwnPort, freePort, shared }: HermesProfile): string {
  const settings = [...(isUsableKey(key) ? [] : [A_KEY]), ...(hasOwnPort ? [] : [`API_SERVER_PORT=${freePort}`])];
  return [
    shared.isMultiplexed &&
      `First set gateway.multiplex_profiles to false in ${join(shared.folder, 'config.yaml')}, and restart that gateway.`,
    settings.length > 0 && `Give ${name} ${settings.join(', and ')} in ${join(folder, '.env')}.`,
    `Run "hermes -p ${name} gateway".`,
  ]
    .filter(Boolean)
    .join(' ');
}

function sharedGatewayAdvice({ name, folder, key, shared, leftOutBecause }: HermesProfile, isUp: boolean): string {
  const start = isUp ? 'Restart the gateway.' : 'Run "hermes gateway".';
  const keyless = [
    ...(isUp || isUsableKey(shared.key)
      ? []
      : [`Give the default profile ${A_KEY}, in ${join(shared.folder, '.env')}.`]),
    ...(isUsableKey(key) ? [] : [`Give ${name} ${A_KEY}, in ${join(folder, '.env')}.`]),
  ];
  if (keyless.length || !isUp) return [...keyless, start].join(' ');
  return leftOutBecause === 'allowlist'
    ? `Add it to gateway.multiplex_profile_allowlist in the default profile's config.yaml. ${start}`
    : 'Run "hermes gateway migrate --multiplex", which checks that one gateway can serve every profile. A new profile takes 30 s to appear.';
}

/** Says how to get a profile served. If no gateway is up to tell its version, it covers both layouts. */
function servingAdvice(profile: HermesProfile, layout: HermesLayout | undefined): string {
  const { name, folder, key, hasOwnPort, shared, leftOutBecause } = profile;
  if (name === 'default')
    return isUsableKey(key)
      ? 'Run "hermes gateway".'
      : `Give it ${A_KEY}, in ${join(folder, '.env')}, and start its gateway again.`;
  if (leftOutBecause === 'parked')
    return `It is parked. Start its gateway again, which removes ${join(folder, 'gateway.parked')}.`;
  if (leftOutBecause === 'standalone')
    return ownGatewayAdvice({ ...profile, shared: { ...shared, isMultiplexed: false } });
  if (layout === 'separate' || (hasOwnPort && !shared.isMultiplexed)) return ownGatewayAdvice(profile);
  if (layout === 'shared') return sharedGatewayAdvice(profile, true);
  return (
    `See "hermes --version".\n  Up to 0.20: ${ownGatewayAdvice(profile)}\n` +
    `  From 0.21 on: ${sharedGatewayAdvice(profile, false)}`
  );
}

function wrongKeyAdvice({ folder, key }: Pick<HermesProfile, 'folder' | 'key'>, triedKey: string): string {
  return key === triedKey
    ? `It is the key in ${folder}, so the gateway still has an older one. Restart the gateway.`
    : `${folder} has another key. Run "init" again to take it, and then "reload".`;
}

/** Says how to fix the trouble. The advice is exact when this machine has the profile's files. */
export async function hermesAdvice(
  trouble: HermesTrouble,
  profile: HermesProfile | undefined,
  triedKey = '',
): Promise<string> {
  if (!profile || trouble === 'not_hermes') return WITHOUT_FILES[trouble];
  const { name, key, shared, startFailure } = profile;
  const layout = await hermesLayout(shared.listener);
  const keyHolder = name !== 'default' && layout === 'separate' && shared.isMultiplexed ? shared : profile;
  if (trouble === 'wrong_key' && isUsableKey(keyHolder.key)) return wrongKeyAdvice(keyHolder, triedKey);
  if (trouble === 'other_profile' && profile.hasOwnPort)
    return `Another profile has its port. Give ${name} an API_SERVER_PORT of its own, and run "init" again.`;
  if (trouble !== 'down' || !startFailure) return servingAdvice(profile, layout);
  // Only a Hermes that wants separate gateways stops for a named profile's listener.
  const isClash = shared.isMultiplexed && name !== 'default' && key && startFailure.includes('port-binding');
  return `Hermes said why it did not start: ${startFailure}\n  ${isClash ? ownGatewayAdvice(profile) : servingAdvice(profile, layout)}`;
}

/** Says how to give a profile Parallax's tools. Paths are absolute, since a gateway run as a service has a bare PATH. */
export function toolsAdvice({ folder }: HermesProfile, serverUrl: string): string {
  const server = {
    command: stablePathOf(process.execPath),
    args: [BIN, 'mcp', '--server', serverUrl],
    env: { PARALLAX_AGENT_KEY: '${PARALLAX_AGENT_KEY}' },
  };
  const section = stringify({ mcp_servers: { [MCP_SERVER_NAME]: server } }, { lineWidth: 0 });
  return `Put this in ${join(folder, 'config.yaml')}, and restart the profile's gateway:\n\n${section.trimEnd()}`;
}
