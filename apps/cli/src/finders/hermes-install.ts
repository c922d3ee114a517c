import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expandHome } from '#platform/config';
import { MCP_PATH } from '#rules';
import { profileAddress } from '#runner/executors';
import { typedPath } from '../invocation.js';
import { ProfileFolder, USUAL_PORT, valueAt } from './hermes-profile-folder.js';

/** A folder is a profile only if it holds one of these. */
const PROFILE_FILES = ['config.yaml', '.env', 'SOUL.md', 'profile.yaml', 'auth.json', 'state.db'];

/** Where Hermes listens for webhooks, if it does. */
const WEBHOOK_PORT = 8644;

/** The default profile's gateway, which may serve the named profiles too. */
export type SharedGateway = ReturnType<typeof sharedGatewayOf>;

export type HermesProfile = ReturnType<typeof describe>;

const isTrue = (text: string | undefined) => /^(true|1|yes|on)$/i.test(text ?? '');

function sharedGatewayOf(root: ProfileFolder, listener: string) {
  const switched =
    root.variable('GATEWAY_MULTIPLEX_PROFILES') ??
    root.setting('multiplex_profiles') ??
    root.setting('gateway.multiplex_profiles');
  const served = root.state('served_profiles');
  // This is only what its files say. From Hermes 0.21 on, it may serve the other profiles regardless.
  const isMultiplexed = switched === undefined ? Array.isArray(served) && served.length > 1 : isTrue(switched);
  return { folder: root.path, listener, key: root.apiServer('key'), isMultiplexed };
}

/** A port that equals the default profile's is left over from cloning, and does not count as the profile's own. */
const hasOwnPort = (own: ProfileFolder, root: ProfileFolder) =>
  own.apiServer('port') !== undefined && own.listener !== root.listener;

function addressesOf(name: string, own: ProfileFolder, root: ProfileFolder, shared: SharedGateway): string[] {
  if (own === root) return [shared.listener];
  const [prefixed, alone] = [`${shared.listener}/p/${name}`, own.listener];
  if (isTrue(own.setting('gateway.standalone'))) return [alone];
  if (hasOwnPort(own, root)) return shared.isMultiplexed ? [prefixed, alone] : [alone, prefixed];
  // A key alone opens a listener, which gets the usual port if the default profile opens none.
  if (shared.key || !own.apiServer('key') || alone !== root.listener) return [prefixed];
  return shared.isMultiplexed ? [prefixed, alone] : [alone, prefixed];
}

function startFailureOf(folder: ProfileFolder): string | undefined {
  const reason = folder.state('exit_reason');
  return folder.state('gateway_state') === 'startup_failed' && typeof reason === 'string' ? reason : undefined;
}

function toolsOf(own: ProfileFolder): 'command' | { serverUrl: string } | undefined {
  for (const server of own.entries('mcp_servers')) {
    const [url, key] = [valueAt(server, 'url'), valueAt(server, 'env.PARALLAX_AGENT_KEY')];
    if (typeof url === 'string' && url.endsWith(MCP_PATH)) return { serverUrl: url.slice(0, -MCP_PATH.length) };
    if (key) return 'command';
  }
  return undefined;
}

function describe(name: string, own: ProfileFolder, root: ProfileFolder, shared: SharedGateway, freePort: number) {
  const allowed = root.list('gateway.multiplex_profile_allowlist');
  const exclusions = {
    parked: existsSync(join(own.path, 'gateway.parked')),
    standalone: isTrue(own.setting('gateway.standalone')),
    allowlist: own !== root && allowed !== undefined && !allowed.includes(name),
  };
  const cwd = [own.setting('terminal.cwd'), own.variable('TERMINAL_CWD')].find((path) => path && /^[/~]/.test(path));
  const renamed = own.apiServer('model_name');
  return {
    name,
    folder: own.path,
    key: own.apiServer('key'),
    /** The addresses at which the profile may be served, the likeliest first. */
    addresses: addressesOf(name, own, root, shared),
    shared,
    /** Whether it is a named profile whose `API_SERVER_PORT` differs from the shared gateway's. */
    hasOwnPort: hasOwnPort(own, root),
    /** A port to suggest, which no other profile has or is advised to take. */
    freePort,
    /** Why the gateway that should serve it failed to start, in Hermes' words. */
    startFailure: startFailureOf(shared.isMultiplexed && !exclusions.standalone ? root : own),
    /** How it reaches Parallax's tools: through `parallax mcp`, or at the server's address. */
    tools: toolsOf(own),
    /** What `/v1/models` may call it, its own name first. */
    names: [name, ...(own === root ? ['hermes-agent'] : []), ...(renamed ? [renamed] : [])],
    /** Why a shared gateway leaves it out, if its files say. */
    leftOutBecause: (['parked', 'standalone', 'allowlist'] as const).find((reason) => exclusions[reason]),
    /** `terminal.cwd`. Without one it works wherever its gateway does. */
    cwd: cwd && expandHome(cwd),
    /** Whether its commands run in a container or on another machine. */
    isSandboxed: (own.setting('terminal.backend') ?? 'local') !== 'local',
    approvalSeconds: Math.max(Number(own.setting('approvals.timeout')), 0) || undefined,
    /** Files that could not be read, and so were taken as empty. */
    problems: [...new Set(own.problems)],
  };
}

/** Inside a profile's own shell, `HERMES_HOME` names that profile's folder, two below the install. */
export function hermesHome(named: string | undefined, environment: NodeJS.ProcessEnv): string {
  const home = typedPath(expandHome(named ?? environment.HERMES_HOME ?? join(homedir(), '.hermes')));
  return basename(dirname(home)) === 'profiles' ? dirname(dirname(home)) : home;
}

export const isLoopback = (baseUrl: string) => new URL(profileAddress(baseUrl)).hostname === '127.0.0.1';

const isProfile = (folder: string) => PROFILE_FILES.some((file) => existsSync(join(folder, file)));

/** Lists the default profile, then the named ones. `gatewayUrl` replaces the shared listener that the files name. */
export function findHermesProfiles(home: string, gatewayUrl?: string): HermesProfile[] {
  const root = new ProfileFolder(home);
  const shared = sharedGatewayOf(root, gatewayUrl ?? root.listener);
  const parent = join(home, 'profiles');
  const names = existsSync(parent) && statSync(parent).isDirectory() ? readdirSync(parent).sort() : [];
  const named = names.filter(
    (name) => /^[a-z0-9][\w-]*$/i.test(name) && name !== 'default' && isProfile(join(parent, name)),
  );
  const folders = new Map(named.map((name) => [name, new ProfileFolder(join(parent, name))]));
  const ports = [root, ...folders.values()].map((folder) => Number(folder.apiServer('port')) || 0);
  let freePort = USUAL_PORT;
  const describeOne = (name: string, own: ProfileFolder) => {
    if (own !== root && !hasOwnPort(own, root)) while (ports.includes(++freePort) || freePort === WEBHOOK_PORT);
    return describe(name, own, root, shared, freePort);
  };
  return [
    ...(isProfile(home) ? [describeOne('default', root)] : []),
    ...[...folders].map(([name, own]) => describeOne(name, own)),
  ];
}
