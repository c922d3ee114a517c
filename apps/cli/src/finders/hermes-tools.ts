import { join } from 'node:path';
import { stringify } from 'yaml';
import { MCP_SERVER_NAME } from '#rules';
import { lastingPathOf } from '../interpreter.js';
import { BIN } from '../lifecycle/launch.js';
import type { HermesProfile } from './hermes-install.js';

/** What gives a profile the agent's tools. Its paths are whole, because a gateway under a service manager has a bare PATH. */
export function toolsSetUp({ folder }: HermesProfile, serverUrl: string): string {
  const server = {
    command: lastingPathOf(process.execPath),
    args: [BIN, 'mcp', '--server', serverUrl],
    env: { PARALLAX_AGENT_KEY: '${PARALLAX_AGENT_KEY}' },
  };
  const section = stringify({ mcp_servers: { [MCP_SERVER_NAME]: server } }, { lineWidth: 0 });
  return `Put this in ${join(folder, 'config.yaml')}, and restart the profile's gateway:\n\n${section.trimEnd()}`;
}
