// Prints what the coding CLI named by its first argument does. Each call of the model takes 1000 + 100 tokens and a cent.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hang, outlastTheStop, planOf, sessions, shell } from './work.js';

const [name, ...args] = process.argv.slice(2);
const { HOME, FAKE_MODEL, FAKE_IS_SECRETIVE } = process.env;
const flag = (wanted) => args.findLast((arg) => arg.startsWith(`--${wanted}=`))?.slice(wanted.length + 3);
const print = (event) => console.log(JSON.stringify(event));
const tokens = (calls) => ({ input_tokens: calls * 1000, output_tokens: calls * 100 });

if (args.includes('--version')) process.exit(console.log(`${name} 1.2.3`));
if (args[0] === 'export') process.exit(console.log(JSON.stringify({ info: sessions.find(args.at(-1)) }, null, 2)));
writeFileSync(join(HOME, 'launch'), JSON.stringify({ args, env: process.env }));

const resumed = flag('resume') ?? flag('session') ?? (args.includes('resume') ? args.at(-2) : undefined);
const session = resumed ? sessions.find(resumed) : sessions.create();
if (!session) process.exit(console.error('No such session') ?? 1);
const { id } = session;
const model = FAKE_MODEL ?? flag('model') ?? 'big';
let calls = 0;

const result = (fields) => {
  const usageOf = (count) => ({
    [model]: { inputTokens: count * 1000, outputTokens: count * 100, costUSD: count / 100, contextWindow: 200_000 },
  });
  const totals = { total_cost_usd: session.calls / 100, modelUsage: usageOf(session.calls), usage: tokens(calls) };
  print({ type: 'result', subtype: 'success', ...totals, model_usage_since_last_result: usageOf(calls), ...fields });
};
const assistant = (block) =>
  print({ type: 'assistant', message: { id: `msg_${calls}`, model, content: [block], usage: { input_tokens: 1000 } } });

const record = (type, payload) => {
  const folder = join(HOME, '.codex/sessions/2026/12/25');
  mkdirSync(folder, { recursive: true });
  const line = `${JSON.stringify({ type, payload })}\n`;
  if (!FAKE_IS_SECRETIVE) appendFileSync(join(folder, `rollout-2026-12-25T10-00-00-${id}.jsonl`), line);
};
const item = (fields) => print({ type: 'item.completed', item: { id: `item_${calls}`, ...fields } });

const part = (type, fields) => print({ type, sessionID: id, part: fields });
const step = (reason) => part('step_finish', { reason, cost: 0.01, tokens: { input: 1000, output: 100 } });

const FORMATS = {
  claude: {
    open() {
      print({ type: 'system', subtype: 'ui_invalidate' });
      print({ type: 'system', subtype: 'init', session_id: id, model: FAKE_IS_SECRETIVE ? undefined : `${model}[1m]` });
    },
    tool(command, output) {
      assistant({ type: 'thinking', thinking: 'Hm.' });
      assistant({ type: 'tool_use', id: `toolu_${calls}`, name: 'Bash', input: { command } });
      const content = [{ type: 'tool_result', tool_use_id: `toolu_${calls}`, content: output }];
      print({ type: 'user', message: { content } });
    },
    answer: (text) => (assistant({ type: 'text', text }), result({ is_error: false, result: text })),
    fail(text) {
      print({ type: 'assistant', message: { id: 'x', model: '<synthetic>', content: [{ type: 'text', text }] } });
      result({ is_error: true, result: text });
    },
  },
  codex: {
    open() {
      print({ type: 'thread.started', thread_id: id });
      item({ type: 'error', message: 'Only a warning.' });
      record('event_msg', { type: 'task_started', model_context_window: 200_000 });
      record('turn_context', { model });
    },
    call: () => record('token_usage_record', { model, usage: tokens(1) }),
    tool: (command, output) => item({ type: 'command_execution', command, aggregated_output: output }),
    answer(text) {
      item({ type: 'agent_message', text });
      print({ type: 'turn.completed', usage: tokens(session.calls) });
    },
    fail: (message) => print({ type: 'turn.failed', error: { message } }),
  },
  opencode: {
    open() {
      const log = (fields) => console.error(`timestamp=2026 level=INFO run=1 message=stream ${fields}`);
      const [provider, modelId] = model.includes('/') ? model.split('/') : ['stub', model];
      log(`providerID=stub modelID=tiny session.id=${id} small=true agent=title mode=primary`);
      if (!FAKE_IS_SECRETIVE)
        log(`providerID=${provider} modelID=${modelId} session.id=${id} small=false agent=build mode=primary`);
    },
    call: () => part('step_start', {}),
    tool(command, output) {
      part('tool_use', { tool: 'bash', callID: `call_${calls}`, state: { input: { command }, output } });
      step('tool-calls');
    },
    answer: (text) => (part('text', { text }), step('stop')),
    fail: (message) => print({ type: 'error', sessionID: id, error: { name: 'APIError', data: { message } } }),
  },
};

const format = FORMATS[name];
const plan = planOf(readFileSync(0, 'utf8'));
function call() {
  calls++;
  session.calls++;
  sessions.save(session);
  format.call?.();
}

const hanging = plan.hangs && hang();
format.open();
for (const command of plan.commands) {
  call();
  format.tool(command, shell(command));
}
await hanging;
if (plan.outlasts) await outlastTheStop();
if (plan.error) format.fail(plan.error);
else if (!plan.quits) {
  call();
  format.answer(plan.answer);
}
if (plan.lingers) {
  void hang();
  setInterval(() => undefined, 1000);
}
