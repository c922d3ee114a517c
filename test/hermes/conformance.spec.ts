import { createExecutor } from '#runner/executors';
import { eventually } from '../support/eventually.js';
import { MemoryRun } from '../support/memory-run.js';
import { describeWithHermes } from './real-hermes.js';
import { KEYS, realSubject, simulatedSubject } from './subjects.js';

// What the executor relies on in dialect A. The simulator and the real gateway must pass the very same assertions.
const DANGEROUS = 'chmod -R 777 ./no-such-folder';

function conformance(startSubject) {
  let subject;
  beforeAll(async () => void (subject = await startSubject()));
  afterAll(() => subject?.close());

  const send = (path, body = undefined, { base = subject.own, key = KEYS.product, headers = {} } = {}) =>
    fetch(base + path, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${key}`, ...headers },
      body: body && JSON.stringify(body),
    });
  const json = async (...args) => (await send(...args)).json();
  const refusalOf = async (...args) => {
    const response = await send(...args);
    return [response.status, (await response.json()).error.code];
  };
  const create = async (body = {}) => (await json('/v1/runs', { input: 'Go.', ...body })).run_id;
  const pollUntil = (id, shape) =>
    eventually(async () => {
      const polled = await json(`/v1/runs/${id}`);
      expect(polled).toMatchObject(shape);
      return polled;
    });
  const completed = async (body = {}) => pollUntil(await create(body), { status: 'completed' });
  const eventsOf = async (id) =>
    [...(await (await send(`/v1/runs/${id}/events`)).text()).matchAll(/^data: (.*)$/gm)].map(([, data]) =>
      JSON.parse(data),
    );
  const messagesOf = async (id) => (await json(`/api/sessions/${id}/messages`)).data;
  const sessionOf = async (id) => (await json(`/api/sessions/${id}`)).session;

  it('describes itself as 0.19.0, without the features of later dialects', async () => {
    expect(await json('/health', undefined, { key: '' })).toEqual({
      status: 'ok',
      platform: 'hermes-agent',
      version: '0.19.0',
    });
    const { model, features } = await json('/v1/capabilities');
    expect([model, features.run_status, features.session_resources]).toEqual(['product', true, true]);
    for (const later of ['runs_idempotency', 'run_steer', 'model_options']) expect(features).not.toHaveProperty(later);
    expect((await send('/api/model/options')).status).toBe(404);
    expect((await json('/health/detailed')).readiness.checks.background_queues.active_api_runs).toBe(0);
    expect((await json('/v1/toolsets')).data).toContainEqual(
      expect.objectContaining({ name: 'terminal', enabled: true }),
    );
  });

  it('refuses a wrong key, a bad request and what it does not have', async () => {
    expect(await refusalOf('/v1/models', undefined, { key: 'wrong' })).toEqual([401, 'invalid_api_key']);
    expect(await refusalOf('/v1/runs', { input: '' })).toEqual([400, null]);
    expect(await refusalOf('/v1/runs/none')).toEqual([404, 'run_not_found']);
    expect(await refusalOf('/api/sessions/none/messages')).toEqual([404, 'session_not_found']);
    expect((await send('/v1/runs/none/steer', { input: 'Hm.' })).status).toBe(404);
  });

  it("answers any prefix as its own profile, unless it multiplexes, and then only to the default profile's key", async () => {
    expect((await json('/p/_none/v1/models')).data[0].id).toBe('product');
    const base = subject.shared;
    expect((await send('/p/_none/health', undefined, { base })).status).toBe(404);
    expect((await send('/p/product/v1/models', undefined, { base })).status).toBe(401);
    expect((await json('/p/product/v1/models', undefined, { base, key: KEYS.default })).data[0].id).toBe('product');
    expect((await json('/p/product/v1/capabilities', undefined, { base, key: KEYS.default })).model).toBe(
      'hermes-agent',
    );
  });

  it('streams a run once, repeats its text as reasoning, and prices an unknown model at 0', async () => {
    subject.play({ run: 'echo hi' }, { say: 'It said hi.' });
    const polled = await completed();
    const id = polled.run_id;
    expect(polled).toMatchObject({
      output: 'It said hi.',
      session_id: id,
      model: 'product',
      last_event: 'run.completed',
    });
    expect(polled.usage).toEqual({ input_tokens: 2000, output_tokens: 200, total_tokens: 2200 });
    expect(polled).not.toHaveProperty('completed');
    expect(await eventsOf(id)).toMatchObject([
      { event: 'tool.started', tool: 'terminal', preview: 'echo hi' },
      { event: 'tool.completed', tool: 'terminal', error: false },
      { event: 'message.delta', delta: expect.stringContaining('It said hi.') },
      { event: 'reasoning.available', text: 'It said hi.' },
      { event: 'run.completed', output: 'It said hi.' },
    ]);
    expect(await refusalOf(`/v1/runs/${id}/events`)).toEqual([404, 'run_not_found']);
    expect(await refusalOf(`/v1/runs/${id}/stop`, {})).toEqual([404, 'run_not_found']);
    expect(await sessionOf(id)).toMatchObject({
      model: 'stub-1',
      input_tokens: 2000,
      estimated_cost_usd: 0,
      actual_cost_usd: null,
    });

    const page = await json(`/api/sessions/${id}/messages?limit=1&order=latest`);
    expect(page).not.toHaveProperty('pagination');
    expect(page.data.map(({ role, finish_reason }) => [role, finish_reason])).toEqual([
      ['user', null],
      ['assistant', 'tool_calls'],
      ['tool', null],
      ['assistant', 'stop'],
    ]);
  });

  it('ignores an idempotency key', async () => {
    subject.play({ say: 'Done.' });
    const ids = [];
    for (let tries = 0; tries < 2; tries++) {
      const created = await json('/v1/runs', { input: 'Go.' }, { headers: { 'idempotency-key': 'same' } });
      expect(created).toEqual({ run_id: expect.any(String), status: 'started' });
      ids.push((await pollUntil(created.run_id, { status: 'completed' })).run_id);
    }
    expect(ids[0]).not.toBe(ids[1]);
  });

  it('reads no session back, takes the history that it is given, and does not store that again', async () => {
    subject.play({ say: 'Noted.' });
    await completed({ input: 'One.', session_id: 'talk' });
    await completed({ input: 'Two.', session_id: 'talk' });
    expect(subject.heard().prompts).toEqual(['Two.']);
    const conversation_history = [
      { role: 'user', content: 'Two.' },
      { role: 'assistant', content: 'Noted.' },
    ];
    await completed({ input: 'Three.', session_id: 'talk', conversation_history });
    expect(subject.heard().prompts).toEqual(['Two.', 'Three.']);
    expect(await messagesOf('talk')).toHaveLength(6);
  });

  it('switches models only by alias, and a session goes on naming its first', async () => {
    expect((await json('/v1/models')).data).toMatchObject([{ id: 'product' }, { id: 'fast', root: 'stub-2' }]);
    subject.play({ say: 'Done.' });
    await completed({ model: 'stub-2', session_id: 'models' });
    expect(subject.heard().model).toBe('stub-1');
    await completed({ model: 'fast', session_id: 'models' });
    expect([subject.heard().model, (await sessionOf('models')).model]).toEqual(['stub-2', 'stub-1']);
  });

  it.each([
    ['empty reply', /the model returned empty content/],
    ['unknown tool', /invalid tool call: nope/],
    ['cut answer', /cut off/],
    ['out of turns', /used up its turns/],
  ])('calls a run completed that gave up (%s), and the executor sees through it', async (giveUp, reason) => {
    subject.play({ giveUp });
    const run = new MemoryRun();
    const executor = createExecutor({
      profile: 'product',
      executor: 'hermes',
      baseUrl: subject.own,
      apiKey: KEYS.product,
    });
    expect(await executor.execute(run)).toMatchObject({ status: 'failed', error: expect.stringMatching(reason) });
    expect((await json(`/v1/runs/${run.progress.externalRunId}`)).status).toBe('completed');
  });

  it("fails a run with the provider's words, and no usage", async () => {
    subject.play({ refuse: 'bad key' });
    const polled = await pollUntil(await create(), { status: 'failed', error: 'HTTP 401: bad key' });
    expect(polled).not.toHaveProperty('usage');
  });

  it('counts the tokens of a stopped run only on its session', async () => {
    subject.play({ run: 'echo hi' }, { stall: true });
    const id = await create();
    await subject.stalled();
    expect(await json(`/v1/runs/${id}/stop`, {})).toEqual({ run_id: id, status: 'stopping' });
    expect(await pollUntil(id, { status: 'cancelled' })).not.toHaveProperty('usage');
    expect(await sessionOf(id)).toMatchObject({ input_tokens: 1000, output_tokens: 100 });
  });

  it('names an approval on the stream and in the session, but not in the poll', async () => {
    subject.play({ ask: DANGEROUS }, { say: 'Done.' });
    const id = await create();
    const waiting = await pollUntil(id, { status: 'waiting_for_approval', last_event: 'approval.request' });
    expect(waiting).not.toHaveProperty('approval');
    const [call] = (await messagesOf(id)).at(-1).tool_calls;
    expect([call.function.name, JSON.parse(call.function.arguments)]).toEqual(['terminal', { command: DANGEROUS }]);

    expect(await refusalOf(`/v1/runs/${id}/approval`, { choice: 'perhaps' })).toEqual([400, 'invalid_approval_choice']);
    expect(await json(`/v1/runs/${id}/approval`, { choice: 'deny' })).toMatchObject({ choice: 'deny', resolved: 1 });
    await pollUntil(id, { status: 'completed' });
    const asked = (await eventsOf(id)).find(({ event }) => event === 'approval.request');
    expect(asked).toMatchObject({ command: DANGEROUS, choices: ['once', 'session', 'always', 'deny'] });
    expect(asked).not.toHaveProperty('request_id');
    expect(await refusalOf(`/v1/runs/${id}/approval`, { choice: 'once' })).toEqual([409, 'approval_not_active']);
  });

  it('goes on saying that it waits after an approval has timed out', async () => {
    subject.play({ ask: DANGEROUS }, { stall: true });
    const id = await create();
    await pollUntil(id, { status: 'waiting_for_approval', last_event: 'tool.completed' });
    expect(await refusalOf(`/v1/runs/${id}/approval`, { choice: 'once' })).toEqual([409, 'approval_not_pending']);
    await send(`/v1/runs/${id}/stop`, {});
    await pollUntil(id, { status: 'cancelled' });
  });
}

describe('the simulator', () => conformance(simulatedSubject));
describeWithHermes('the real gateway', () => conformance(realSubject));
