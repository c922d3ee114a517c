import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { AGENT_TOOLS } from '#rules';
import { callCli } from '../support/call-cli.js';
import { InProcessProduct } from '../support/in-process.js';
import { BIN } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';

it("refuses to start without an agent's key, whatever login is at hand", async () => {
  const env = { HOME: scratchFolder(), PARALLAX_API_KEY: 'prx_usr_0', PARALLAX_AGENT_KEY: 'prx_usr_0' };
  expect(await callCli(['mcp'], env)).toMatchObject({ code: 1, stderr: expect.stringContaining('--scope agent') });
});

it('lists the tools while the server is down, and passes a call on once it is back', async () => {
  const product = await InProcessProduct.start({
    config: { agents: [{ profile: 'coder', executor: 'command', command: ['true'] }] },
  });
  const client = new Client({ name: 'test', version: '1' });
  try {
    const [key] = /prx_agt_\w+/.exec(
      (await product.cli('keys', 'create', '--scope', 'agent', '--agent', 'coder')).stdout,
    );
    await product.stop();
    const env = { HOME: scratchFolder(), PARALLAX_AGENT_KEY: key };
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [BIN, 'mcp', '--server', product.url], env }),
    );
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(AGENT_TOOLS);

    const called = client.callTool({ name: 'whoami', arguments: {} });
    await product.start();
    expect(await called).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('no_current_run') }],
    });
  } finally {
    await Promise.all([client.close(), product.close()]);
  }
});
