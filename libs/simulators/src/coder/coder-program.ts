/**
 * The process that a runner starts. It speaks the Agent Client Protocol, asks the simulator at the address in its argument
 * what to do, and does that with real git. It first discards what is uncommitted, so an interrupted run can be resumed.
 */
export const CODER_PROGRAM = `const { spawnSync } = require('node:child_process');
const { randomUUID } = require('node:crypto');
const { mkdirSync, writeFileSync } = require('node:fs');
const { dirname } = require('node:path');
const { createInterface } = require('node:readline');

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

async function work({ sessionId, prompt }) {
  const tell = (update) => send({ method: 'session/update', params: { sessionId, update } });
  const showTool = (title, kind, rawInput, text) => {
    const toolCallId = randomUUID();
    tell({ sessionUpdate: 'tool_call', toolCallId, title, kind, rawInput, status: 'in_progress' });
    const content = [{ type: 'content', content: { type: 'text', text } }];
    tell({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', content });
  };
  // Git exits with 1 at a conflict, and when an earlier attempt has left nothing to commit.
  const git = (...args) => {
    const { status, stdout, stderr } = spawnSync('git', args, { encoding: 'utf8' });
    if (status !== 0 && status !== 1) throw new Error('git ' + args[0] + ' failed: ' + stderr);
    if (stdout) showTool('git', 'execute', { command: ['git', ...args].join(' ') }, stdout);
  };

  const launch = { runId: process.env.PARALLAX_RUN_ID, sessionId, folder: process.cwd(), prompt: prompt[0].text };
  const reply = await fetch(process.argv[2], { method: 'POST', body: JSON.stringify(launch) });
  const { merges, files, subject, answer, sessionCostUsd } = await reply.json();
  git('reset', '--quiet', '--hard');
  git('clean', '--quiet', '--force', '-d');
  if (merges) git('merge', '--no-commit', '--no-ff', merges);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    showTool('write', 'edit', { path }, text);
  }
  git('add', '--all');
  git('commit', '--message', subject);
  tell({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: answer } });
  tell({ sessionUpdate: 'usage_update', used: 1, size: 200000, cost: { amount: sessionCostUsd, currency: 'USD' } });
  return { stopReason: 'end_turn' };
}

const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, agentCapabilities: { loadSession: true } }),
  'session/new': () => ({ sessionId: randomUUID() }),
  'session/load': () => ({}),
  'session/prompt': work,
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  try {
    send({ id, result: await methods[method](params) });
  } catch (error) {
    send({ id, error: { code: -32603, message: error.message } });
  }
});
`;
