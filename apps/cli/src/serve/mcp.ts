import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { SetupError, VERSION } from '#config';
import { AGENT_TOOL_SPECS, AGENT_TOOLS, MCP_PATH, MCP_SERVER_NAME, messageOf } from '#rules';

/** Long enough for the server to restart in the middle of a run. */
const WAIT_FOR_SERVER_MS = 60_000;
const RETRY_EVERY_MS = 500;

const IDENTITY = { name: MCP_SERVER_NAME, version: VERSION };

/** Only the greeting is tried again. A call that was sent may have been carried out. */
async function connect(url: URL, key: string, signal: AbortSignal): Promise<Client> {
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  for (const deadline = performance.now() + WAIT_FOR_SERVER_MS; ;) {
    const client = new Client(IDENTITY);
    try {
      await client.connect(new StreamableHTTPClientTransport(url, { requestInit }), { signal });
      return client;
    } catch (error) {
      // A TypeError is how fetch says that there was no answer.
      if (!(error instanceof TypeError) || performance.now() > deadline) throw error;
      await sleep(RETRY_EVERY_MS, undefined, { signal });
    }
  }
}

/**
 * Offers the agent's tools on stdin and stdout, and passes each call to the server. Hermes lists a server's tools once,
 * as it starts, and for good goes without those of one that was down. This answers whether or not Parallax is up.
 */
export async function serveMcp(serverUrl: string): Promise<void> {
  // Never the saved login, which is a person's.
  const key = process.env.PARALLAX_AGENT_KEY?.trim();
  if (!key?.startsWith('prx_agt_'))
    throw new SetupError('PARALLAX_AGENT_KEY must hold a key from "keys create --scope agent --agent NAME".');
  if (!/^https?:/.test(serverUrl) || !URL.canParse(serverUrl))
    throw new SetupError('--server must be a URL such as http://127.0.0.1:9370.');
  const url = new URL(serverUrl.replace(/\/+$/, '') + MCP_PATH);

  async function call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    let client: Client | undefined;
    try {
      client = await connect(url, key!, signal);
      return (await client.callTool({ name, arguments: input }, undefined, { signal })) as CallToolResult;
    } catch (error) {
      const outcome = client ? 'The call may have been carried out' : 'Nothing was done';
      const text = `Parallax at ${serverUrl} did not take the call: ${messageOf(error)}. ${outcome}.`;
      return { content: [{ type: 'text', text }], isError: true };
    } finally {
      await client?.close();
    }
  }

  const server = new McpServer(IDENTITY);
  for (const name of AGENT_TOOLS) {
    server.registerTool(
      name,
      AGENT_TOOL_SPECS[name],
      (input: Record<string, unknown>, extra: { signal: AbortSignal }) => call(name, input, extra.signal),
    );
  }
  await server.connect(new StdioServerTransport());
}
