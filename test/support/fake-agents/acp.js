// An agent on the protocol's own SDK. With `asks` in its plan, it asks before each command, described as `tool` says.
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';
import { hang, outlastTheStop, planOf, sessions, shell } from './work.js';

const { FAKE_MODEL, FAKE_IS_SECRETIVE } = process.env;
const OPTIONS = ['allow_once', 'reject_once'].map((kind) => ({ kind, name: kind, optionId: `id-${kind}` }));

const onModel = (wanted) => {
  const option = { id: 'm', name: 'Model', category: 'model', type: 'select', options: [] };
  return { configOptions: FAKE_IS_SECRETIVE ? [] : [{ ...option, currentValue: FAKE_MODEL ?? wanted }] };
};
const chunk = (text) => ({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const spent = ({ calls }) => ({
  sessionUpdate: 'usage_update',
  used: 1,
  size: 200_000,
  cost: { amount: calls / 100, currency: 'USD' },
});

async function load({ params: { sessionId }, client }) {
  const session = sessions.find(sessionId);
  if (!session) throw RequestError.resourceNotFound(sessionId);
  for (const update of [chunk('Said earlier.'), ...(FAKE_IS_SECRETIVE ? [] : [spent(session)])])
    await client.notify('session/update', { sessionId, update });
  return onModel('big');
}

async function prompt({ params: { sessionId, prompt }, client }) {
  const plan = planOf(prompt[0].text);
  const session = sessions.find(sessionId);
  const tell = (update) => client.notify('session/update', { sessionId, update });
  const hanging = plan.hangs && hang();
  for (const command of plan.commands) {
    const toolCall = { toolCallId: command, title: 'Run it', kind: 'execute', rawInput: { command }, ...plan.tool };
    const asked =
      plan.asks && (await client.request('session/request_permission', { sessionId, toolCall, options: OPTIONS }));
    if (asked && asked.outcome.optionId !== 'id-allow_once') continue;
    await tell({ sessionUpdate: 'tool_call', status: 'in_progress', ...toolCall });
    const content = [{ type: 'content', content: { type: 'text', text: shell(command) } }];
    await tell({ sessionUpdate: 'tool_call_update', toolCallId: command, status: 'completed', content });
  }
  await hanging;
  if (plan.outlasts) await outlastTheStop();
  if (plan.error) throw RequestError.internalError(undefined, plan.error);
  if (plan.quits) process.exit(0);
  for (const character of plan.answer) await tell(chunk(character));
  const calls = plan.commands.length + 1;
  await tell(spent(sessions.save({ ...session, calls: session.calls + calls })));
  return { stopReason: 'end_turn', usage: { inputTokens: calls * 1000, outputTokens: calls * 100 } };
}

agent({ name: 'fake' })
  .onRequest('initialize', () => ({ protocolVersion: PROTOCOL_VERSION, agentCapabilities: { loadSession: true } }))
  .onRequest('session/new', () => ({ sessionId: sessions.create().id, ...onModel('big') }))
  .onRequest('session/load', load)
  .onRequest('session/set_config_option', ({ params }) => onModel(params.value))
  .onRequest('session/prompt', prompt)
  .onNotification('session/cancel', () => void process.emit('cancel'))
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
