import { eventually } from '../../../../test/support/eventually.js';
import { HermesSimulator } from './hermes-simulator.js';

const KEY = 'product-key-0123456789';
let hermes;

async function start(options = {}) {
  hermes = await HermesSimulator.start({
    profiles: { default: { apiKey: KEY }, product: { apiKey: KEY } },
    ...options,
  });
}

function send(path, body?, headers = {}) {
  return fetch(hermes.baseUrl('product') + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${KEY}`, ...headers },
    body: body && JSON.stringify(body),
  });
}

async function call(path, body?, headers?) {
  const response = await send(path, body, headers);
  return { status: response.status, body: await response.json() };
}

async function create(body = {}, key?) {
  await call('/v1/runs', { input: 'Go.', ...body }, key && { 'idempotency-key': key });
  return hermes.runs.at(-1);
}

const poll = async (run) => (await call(`/v1/runs/${run.id}`)).body;
const attach = (run, headers?) => send(`/v1/runs/${run.id}/events`, undefined, headers);
const eventsOf = async (response) =>
  [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
const namesOf = async (response) => (await eventsOf(response)).map(({ event }) => event);

afterEach(() => hermes.close());

describe('creating', () => {
  it('tells an unknown profile from a wrong key', async () => {
    await start();
    expect((await fetch(`${hermes.baseUrl('nobody')}/health`)).status).toBe(404);
    expect((await fetch(`${hermes.baseUrl('product')}/health`)).status).toBe(200);
    expect((await call('/v1/models', undefined, { authorization: 'Bearer no' })).status).toBe(401);
    expect((await call('/v1/models')).body.data[0].id).toBe('product');
  });

  it('replays a key past the cap but not past draining, and refuses another body', async () => {
    await start({ maxConcurrentRuns: 1 });
    const run = await create({}, 'k');
    const again = (input, key = 'k') => call('/v1/runs', { input }, { 'idempotency-key': key });

    expect((await again('Go.')).body).toEqual({ run_id: run.id, status: 'running', replayed: true });
    expect((await again('Other.')).body.error.code).toBe('idempotency_key_conflict');
    expect((await again('Go.', 'new')).status).toBe(429);
    expect((await again('')).status).toBe(400);
    hermes.draining = true;
    expect((await again('Go.')).status).toBe(503);
  });

  it('ignores the key in A, and counts the overlap', async () => {
    await start({ dialect: 'A' });
    await create({}, 'k');
    await create({}, 'k');
    expect([hermes.runs.length, hermes.overlaps]).toEqual([2, 1]);
  });

  it('adds up cost over a session', async () => {
    await start({ behaviour: (run) => run.complete('Done.', { costUsd: 0.25, usage: { cache_read_tokens: 100 } }) });
    await create({ session_id: 's' });
    await create({ session_id: 's' });
    expect((await call('/api/sessions/s')).body.session).toMatchObject({ estimated_cost_usd: 0.5, input_tokens: 1600 });
    expect((await call('/api/sessions/s/messages?limit=1')).body.data).toMatchObject([{ id: 4, content: 'Done.' }]);
  });
});

describe('streaming', () => {
  it('replays from a cursor, and gives the reason for a failure only there in C', async () => {
    await start();
    const run = await create();
    run.say('one');
    run.fail('No credit.');
    expect(await eventsOf(await attach(run, { 'last-event-id': '0' }))).toMatchObject([
      { seq: 1, error: 'No credit.' },
    ]);
    expect(await poll(run)).not.toHaveProperty('error');
  });

  it('says when the backlog no longer reaches the start', async () => {
    await start();
    const run = await create();
    for (let count = 0; count < 1000; count++) run.say('.');
    run.complete();
    expect((await eventsOf(await attach(run)))[0]).toMatchObject({ event: 'replay.truncated', oldest_retained_seq: 1 });
  });

  it.each([
    ['B-early', 404],
    ['B', 200],
  ])('answers a re-attach in %s with %d', async (dialect, status) => {
    await start({ dialect });
    const run = await create();
    run.say('one');
    const first = await attach(run);
    run.killStream();
    await expect(first.text()).rejects.toThrow();
    expect((await attach(run)).status).toBe(status);
  });
});

describe('controlling', () => {
  it('takes only the exact approval body in C', async () => {
    await start();
    const run = await create();
    const answer = run.requestApproval({ command: 'rm -rf build' });
    const [{ prompt_id, execution_generation }] = (await poll(run)).pending_controls;
    const approve = (body) => call(`/v1/runs/${run.id}/approval`, { choice: 'once', ...body });

    expect((await approve({})).status).toBe(400);
    expect((await approve({ request_id: prompt_id, execution_generation: 99 })).body.error.code).toBe(
      'stale_generation',
    );
    expect((await approve({ request_id: prompt_id, execution_generation })).body.status).toBe('resolved');
    expect([await answer, run.status]).toEqual(['once', 'running']);
    run.complete();
    expect(await namesOf(await attach(run))).toEqual([
      'tool.started',
      'approval.request',
      'approval.settled',
      'tool.completed',
      'run.completed',
    ]);
  });

  it('keeps showing an approval that timed out in B', async () => {
    await start({ dialect: 'B' });
    const run = await create();
    expect(await run.requestApproval({ command: 'ls', timeoutSeconds: 0 })).toBe('timeout');
    expect(await poll(run)).toMatchObject({ status: 'waiting_for_approval', approval: { command: 'ls' } });
    expect((await call(`/v1/runs/${run.id}/approval`, { choice: 'allow' })).body.error.code).toBe(
      'approval_not_pending',
    );
  });

  it.each([
    ['A', 'stopping', 404],
    ['B', 'stopping', 200],
    ['C', 'running', 200],
  ])('in %s a run that ignores a stop polls as %s, and a late stop gets %d', async (dialect, lingering, late) => {
    await start({ dialect, behaviour: (run) => (run.ignoreStop = true) });
    const run = await create();
    await call(`/v1/runs/${run.id}/stop`, {});
    expect((await poll(run)).status).toBe(lingering);
    run.cancel();
    expect((await call(`/v1/runs/${run.id}/stop`, {})).status).toBe(late);
  });
});

describe('restarting', () => {
  it.each([
    ['A', 'k', undefined],
    ['B', undefined, undefined],
    ['B', 'k', 'interrupted'],
  ])('in %s with key %s leaves status %s', async (dialect, key, status) => {
    await start({ dialect });
    const run = await create({}, key);
    hermes.restart();
    expect((await poll(run)).status).toBe(status);
  });

  it('blocks the session in C until the unknown run is resolved', async () => {
    await start();
    const first = await create({ session_id: 's' });
    const second = await create({ session_id: 's' });
    hermes.restart();
    const { status, admission_id, execution_generation } = await poll(first);
    expect([status, second.status]).toEqual(['unknown', 'queued']);

    await call(`/v1/runs/${first.id}/resolve-unknown`, { admission_id, execution_generation });
    expect([first.status, second.status, hermes.overlaps]).toEqual(['cancelled', 'running', 0]);
  });
});

describe('faults', () => {
  it.each([
    [{ drop: true }, 0],
    [{ loseReply: true }, 1],
  ])('%j breaks one request and leaves %d runs', async (rule, runs) => {
    await start();
    const fault = hermes.faults.add({ method: 'POST', path: '/v1/runs', ...rule });
    await expect(create()).rejects.toThrow();
    expect([hermes.runs.length, fault.hits]).toEqual([runs, 1]);
    await create();
  });

  it.each([
    ['holdReply', 'running'],
    ['holdRequest', 'completed'],
  ])('%s answers with the %s state', async (kind, status) => {
    await start();
    const run = await create();
    let release;
    const fault = hermes.faults.add({ [kind]: new Promise((resolve) => (release = resolve)) });
    const answer = poll(run);
    await eventually(() => expect(fault.hits).toBe(1));
    run.complete();
    release();
    expect((await answer).status).toBe(status);
  });

  it('comes back on the same port, and logs what it answered', async () => {
    await start();
    await hermes.goDown();
    await expect(send('/health')).rejects.toThrow();
    await hermes.comeUp();
    hermes.faults.add({ status: 502, body: 'Bad gateway' });
    await send('/health?deep=1');
    expect(hermes.requests).toMatchObject([{ path: '/p/product/health', query: { deep: '1' }, status: 502 }]);
  });
});
