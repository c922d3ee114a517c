import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolRequest, CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { SetupError, VERSION } from '#platform/config';
import { AGENT_TOOL_SPECS, AGENT_TOOLS, MCP_PATH, MCP_SERVER_NAME, messageOf } from '#rules';
import { withoutEndSlash } from '../words.js';

/** Long enough for the server to restart in the middle of a run. */
const WAIT_FOR_SERVER_MS = 60_000;
const RETRY_EVERY_MS = 500;

const IDENTITY = { name: MCP_SERVER_NAME, version: VERSION };

/** Calls a tool, and tries again while the server is away. Every try has the same Idempotency-Key, so it is done once. */
async function callTool(
  url: URL,
  key: string,
  call: CallToolRequest['params'],
  signal: AbortSignal,
): Promise<CallToolResult> {
  const requestInit = { headers: { authorization: `Bearer ${key}`, 'idempotency-key': randomUUID() } };
  let wasSent = false;
  for (const deadline = performance.now() + WAIT_FOR_SERVER_MS; ;) {
    const client = new Client(IDENTITY);
    try {
      await client.connect(new StreamableHTTPClientTransport(url, { requestInit }), { signal });
      wasSent = true;
      return (await client.callTool(call, undefined, { signal })) as CallToolResult;
    } catch (error) {
      // A TypeError is how fetch says that there was no answer.
      if (!(error instanceof TypeError) || performance.now() > deadline) {
        const outcome = wasSent ? 'The call may have been carried out' : 'Nothing was done';
        const text = `Parallax at ${url.origin} did not take the call: ${messageOf(error)}. ${outcome}.`;
        return { content: [{ type: 'text', text }], isError: true };
      }
    } finally {
      await client.close();
    }
    await sleep(RETRY_EVERY_MS, undefined, { signal });
  }
}

/**
 * Offers the agent's tools on stdin and stdout, and passes each call to the server. Hermes lists a server's tools once,
 * as it starts, and never gets those of a server that was down then. So this lists them even while Parallax is down.
 */
export async function serveMcp(serverUrl: string): Promise<void> {
  // The saved login is never used here, since it is a person's.
  const key = process.env.PARALLAX_AGENT_KEY?.trim();
  if (!key?.startsWith('prx_agt_'))
    throw new SetupError('PARALLAX_AGENT_KEY must hold a key from "keys create --scope agent --agent NAME".');
  if (!/^https?:/.test(serverUrl) || !URL.canParse(serverUrl))
    throw new SetupError('--server must be a URL such as http://127.0.0.1:9370.');
  const url = new URL(withoutEndSlash(serverUrl) + MCP_PATH);

  const server = new McpServer(IDENTITY);
  for (const name of AGENT_TOOLS) {
    server.registerTool(
      name,
      AGENT_TOOL_SPECS[name],
      (input: Record<string, unknown>, extra: { signal: AbortSignal }) =>
        callTool(url, key, { name, arguments: input }, extra.signal),
    );
  }
  await server.connect(new StdioServerTransport());
}
