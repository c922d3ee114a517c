import { userInfo } from 'node:os';
import { delimiter, dirname, isAbsolute } from 'node:path';
import { SetupError } from '#platform/config';
import type { AgentConfig } from '#runner/executors';
import { stablePathOf } from '../interpreter.js';
import { typedPath } from '../invocation.js';
import { argumentsOf, BIN, type Launch } from '../lifecycle/launch.js';
import { logPath } from '../lifecycle/log-file.js';
import { SERVICE_MARK, type ServiceDefinition } from './service-manager.js';

const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin', '/usr/sbin', '/sbin'];

/** Node or the agents read these variables directly, so they would have no effect in parallax.env. */
const PASSED_ON = ['LANG', 'NODE_EXTRA_CA_CERTS'];

/** A manager's own PATH is bare, so agents get this shell's, without what npm adds for one script. */
function searchPath(node: string): string {
  const own = (process.env.PATH ?? '').split(delimiter);
  const lasting = own.filter((folder) => isAbsolute(folder) && !/\/node_modules\/\.bin$|\/node-gyp-bin$/.test(folder));
  return [...new Set([dirname(node), ...lasting, ...SYSTEM_PATH])].join(delimiter);
}

/** A coding CLI without a `cwd` works in a lane or a scratch folder. */
function usesOwnFolder(agent: AgentConfig): boolean {
  if ('baseUrl' in agent) return false;
  return agent.cwd ? !isAbsolute(agent.cwd) : ['command', 'shell', 'acp'].includes(agent.executor);
}

export function defineService(
  dataDir: string,
  launch: Launch,
  agents: AgentConfig[] = [],
  cwd = typedPath('.'),
): ServiceDefinition {
  const node = stablePathOf(process.execPath);
  // The service works in the data folder, which lasts, unless an agent's folder depends on the current one.
  const needsThisFolder = agents.some(usesOwnFolder);
  const passedOn = PASSED_ON.flatMap((name) => (process.env[name] ? [[name, process.env[name]] as const] : []));
  const definition = {
    command: [node, BIN, ...argumentsOf(launch)],
    reloadCommand: [node, BIN, 'reload'],
    cwd: needsThisFolder ? cwd : dataDir,
    environment: {
      PATH: searchPath(node),
      // Claude Code finds its sign-in in the Keychain by this name, and launchd may not set it.
      USER: process.env.USER || userInfo().username,
      PARALLAX_DATA_DIR: dataDir,
      [SERVICE_MARK]: '1',
      ...Object.fromEntries(passedOn),
    },
    log: logPath(dataDir),
  };
  const texts = [...definition.command, definition.cwd, ...Object.values(definition.environment)];
  const unwritable = texts.find((text) => /\p{Cc}/u.test(text));
  if (unwritable) throw new SetupError(`A service cannot hold the control character in ${JSON.stringify(unwritable)}.`);
  return definition;
}
