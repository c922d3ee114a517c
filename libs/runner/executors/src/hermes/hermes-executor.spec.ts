import { HermesSimulator } from '#simulators';
import { eventually } from '../../../../../test/support/eventually.js';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { createExecutor } from '../registry.js';

const apiKey = 'product-key-0123456789';
const CREATE = { method: 'POST', path: '/v1/runs' };
const never = new Promise(() => undefined);
const failed = (error) => ({ status: 'failed', error: expect.stringMatching(error) });

let hermes;
let executor;
const executions = [];

const anExecutor = (agent = {}) =>
  createExecutor({ profile: 'product', executor: 'hermes', baseUrl: hermes.baseUrl('product'), apiKey, ...agent });

async function startGateway(dialect) {
  const product = { apiKey, model: 'real/model', modelRoutes: { fast: 'small/model' } };
  hermes = await HermesSimulator.start({ dialect, profiles: { default: { apiKey }, product } });
  executor = anExecutor();
}

function execute(run, by = executor) {
  const outcome = by.execute(run);
  executions.push({ run, outcome });
  return outcome;
}

/** Returns once the agent is at work and its stream is being read. */
async function begin(request = {}, by = executor) {
  const run = new MemoryRun(request);
  const count = hermes.runs.length;
  const outcome = execute(run, by);
  await eventually(() => expect(hermes.runs[count].readers).toBe(1));
  return { run, outcome, agent: hermes.runs[count] };
}

/** Returns the run as a runner finds it that was killed while its create was in flight. */
async function crashDuringCreate(fault) {
  const rule = hermes.faults.add({ ...CREATE, ...fault });
  const run = new MemoryRun();
  const outcome = execute(run);
  await eventually(() => expect(rule.hits).toBe(1));
  const survivor = run.afterCrash();
  run.stop();
  await hermes.goDown();
  await outcome;
  await hermes.comeUp();
  return survivor;
}

const requestsTo = (end) => hermes.requests.filter(({ path }) => path.endsWith(end));
const reasonOf = (run, status, reason) =>
  eventually(() => expect(run.progress).toMatchObject({ status, reason: expect.stringMatching(reason) }));
const approvalOf = (run, command) =>
  eventually(() => {
    expect(run.progress).toMatchObject({ status: 'awaiting_approval', approval: { command } });
    return run.progress.approval;
  });

async function morePolls(agent) {
  const count = requestsTo(agent.id).length;
  await eventually(() => expect(requestsTo(agent.id).length).toBeGreaterThan(count + 1));
}

afterEach(async () => {
  for (const { run } of executions) run.stop();
  await hermes.close();
  await Promise.all(executions.splice(0).map(({ outcome }) => outcome));
  expect(hermes.overlaps).toBe(0);
});

describe.each(['A', 'B-early', 'B', 'C'])('dialect %s', (dialect) => {
  beforeEach(() => startGateway(dialect));

  it('runs a prompt once, with its transcript, usage, cost and real model', async () => {
    const { run, outcome, agent } = await begin();
    for (const word of ['Look', 'ing ', '🙂']) agent.say(word);
    agent.useTool('terminal', 'ls');
    agent.complete('Done.', { costUsd: 0.25 });

    expect(await outcome).toEqual({
      status: 'completed',
      output: 'Done.',
      usage: { inputTokens: 900, outputTokens: 40, totalTokens: 940, costUsd: 0.25, model: 'real/model' },
    });
    expect(hermes.runs).toMatchObject([{ body: { input: 'Fix the bug.' }, idempotencyKey: run.request.runId }]);
    expect(run.entries).toMatchObject([{ message: 'Looking 🙂' }, { title: 'terminal', message: 'ls' }, {}]);
    expect(run.progress).toMatchObject({ externalRunId: agent.id, sessionId: agent.sessionId });
  });

  it('lists the real model, and the toolsets and skills that it can', async () => {
    hermes.addProfile('product', {
      apiKey,
      model: 'real/model',
      provider: 'nous',
      skills: ['review'],
      toolsets: ['web'],
    });
    hermes.behaviour = (agent) => agent.complete('Done.');
    await execute(new MemoryRun());
    expect(await executor.describe(new AbortController().signal)).toEqual({
      model: 'real/model',
      provider: dialect === 'A' ? undefined : 'nous',
      toolsets: ['web'],
      skills: dialect === 'B-early' ? undefined : ['review'],
    });
  });

  it('says why a run failed', async () => {
    hermes.behaviour = (agent) => agent.fail('No credit left');
    expect(await execute(new MemoryRun())).toMatchObject(failed(/No credit left/));
  });

  it.each([
    ['empty reply', /empty/],
    ['unknown tool', /invalid.tool.call/],
    ['cut answer', /cut off|length/],
    ['out of turns', /used up its turns|max_iterations/],
  ])('fails a run that gave up: %s', async (way, reason) => {
    hermes.behaviour = (agent) => agent.giveUp(way);
    const outcome = await execute(new MemoryRun());
    expect(outcome).toMatchObject({ ...failed(reason), usage: { inputTokens: 900 } });
    expect(outcome).not.toHaveProperty('agentCompleted');
  });

  it.each([
    'The log says:\n\n⚠️ No reply: the model returned empty content.\n\nI have mended that.',
    'The cause of "Model generated invalid tool call: x" is a typo.',
  ])('does not take an answer that quotes Hermes for giving up', async (answer) => {
    hermes.behaviour = (agent) => agent.complete(answer);
    expect(await execute(new MemoryRun())).toMatchObject({ status: 'completed', output: answer });
  });

  it('remembers the earlier runs of a session', async () => {
    hermes.behaviour = (agent) => (agent.useTool('terminal'), agent.complete('Noted.'));
    const first = new MemoryRun({ prompt: 'Remember PINEAPPLE.' });
    await execute(first);
    for (const prompt of ['And MANGO.', 'Which words?'])
      await execute(new MemoryRun({ prompt, sessionId: first.progress.sessionId }));
    expect(hermes.runs[2].heard).toEqual(['Remember PINEAPPLE.', 'And MANGO.', 'Which words?']);
  });

  it.each(['fast', 'small/model'])('runs on the model that %s names, also in a continued session', async (model) => {
    hermes.behaviour = (agent) => agent.complete('Done.');
    await execute(new MemoryRun({ sessionId: 'talk' }));
    const { usage } = await execute(new MemoryRun({ sessionId: 'talk', model }));
    expect([hermes.runs[1].model, usage.model]).toEqual(['small/model', 'small/model']);
  });

  it.each([
    ['is canceled', ({ run }) => run.cancel()],
    ['fails', ({ agent }) => agent.fail('No credit left')],
    ['is lost in a restart', () => hermes.restart()],
  ])('counts the tokens of a run that %s, and gives no cost where it is unknown', async (_, end) => {
    hermes.behaviour = (agent) => agent.complete('Done.');
    await execute(new MemoryRun({ sessionId: 'talk' }));
    hermes.behaviour = undefined;
    const begun = await begin({ sessionId: 'talk' });
    begun.agent.spend({ usage: { input_tokens: 2000, cache_read_tokens: 500, output_tokens: 40 } });
    end(begun);
    expect((await begun.outcome).usage).toEqual({
      inputTokens: 2000,
      outputTokens: 40,
      totalTokens: 2040,
      model: 'real/model',
    });
  });

  it('writes each message once, and keeps reasoning that is something else', async () => {
    const { run, outcome, agent } = await begin();
    agent.emit('reasoning.available', { text: 'Which file?' });
    agent.say('\n\nIt is in main.ts.');
    agent.complete('It is in main.ts.');
    await outcome;
    expect(run.entries.map(({ kind, message }) => [kind, message.trim()])).toEqual([
      ['reasoning', 'Which file?'],
      ['agent_message', 'It is in main.ts.'],
    ]);
  });

  it('fills in from the session just what a dead stream did not bring', async () => {
    const { run, outcome, agent } = await begin();
    agent.say('First.');
    agent.useTool('terminal', 'ls');
    agent.say('\n\nHalf a ');
    await eventually(() => expect(run.said).toContain('Half a'));
    agent.killStream({ forGood: true });
    agent.say('sentence.');
    agent.useTool('web', 'docs');
    agent.complete('Done.');

    expect(await outcome).toMatchObject({ status: 'completed', output: 'Done.' });
    expect(run.entries.slice(4)).toMatchObject([
      { message: expect.stringMatching(/from its session/) },
      { kind: 'agent_message', message: 'sentence.' },
      { title: 'web', message: '{"input":"docs"}' },
      { title: 'web', message: 'Ended.' },
      { kind: 'agent_message', message: 'Done.' },
    ]);
    const next = run.afterCrash();
    await execute(next, anExecutor());
    expect(next.entries).toHaveLength(run.entries.length);
  });

  it('finishes by polling when the stream dies and the session cannot be read', async () => {
    const { run, outcome, agent } = await begin();
    hermes.faults.add({ path: '/messages', status: 503, times: Infinity });
    agent.killStream({ forGood: true });
    agent.complete('Done.');
    expect(await outcome).toMatchObject({ status: 'completed', output: 'Done.' });
    expect(run.entries.at(-1).message).toMatch(/incomplete/);
  });

  it('stops a run that times out, and holds the agent until Hermes says that it is over', async () => {
    hermes.behaviour = (agent) => (agent.ignoreStop = true);
    const { run, outcome, agent } = await begin({ timeoutSeconds: 0.05 });
    await eventually(() => expect(agent.stopRequested).toBe(true));
    await morePolls(agent);
    await reasonOf(run, 'running', /Waiting for Hermes to stop/);
    agent.complete('Too late.');
    expect(await outcome).toMatchObject({ ...failed(/timed out/), output: 'Too late.', agentCompleted: true });
  });

  it('tells our cancel from one by Hermes', async () => {
    const ours = await begin();
    ours.run.cancel();
    expect((await ours.outcome).status).toBe('canceled');
    expect(await ours.outcome).not.toHaveProperty('agentCompleted');

    const theirs = await begin();
    theirs.agent.cancel('interrupted_by_system(watchdog)');
    expect(await theirs.outcome).toMatchObject(failed(/Hermes cancelled the run itself/));
  });

  it('waits out a gateway that is down, and fails the run that its restart lost', async () => {
    const { run, outcome, agent } = await begin();
    await hermes.goDown();
    await reasonOf(run, 'running', /cannot be reached/);
    hermes.restart();
    await hermes.comeUp();
    expect(await outcome).toMatchObject(failed(/restart/));
    expect(agent.status).not.toBe('unknown');
  });

  it('is picked up after a restart of the runner, and repeats nothing', async () => {
    const { run, outcome, agent } = await begin();
    agent.say('one.');
    agent.useTool('terminal');
    await eventually(() => expect(run.entries).toHaveLength(3));
    run.stop();
    expect(await outcome).toBe('detached');

    agent.say('two.');
    agent.complete('two.');
    const next = run.afterCrash();
    expect(await execute(next, anExecutor())).toMatchObject({ status: 'completed', output: 'two.' });
    expect(next.said).toBe('one.two.');
    expect(next.progress.startedAt).toBe(run.progress.startedAt);
    expect(hermes.runs).toHaveLength(1);
  });

  it('passes each answer to its own approval', async () => {
    const { run, outcome, agent } = await begin();
    const first = agent.requestApproval({ command: 'rm -rf build' });
    const { id, requestedAt, expiresAt } = await approvalOf(run, 'rm -rf build');
    expect(Date.parse(expiresAt) - Date.parse(requestedAt)).toBe(dialect === 'A' ? 60_000 : 300_000);
    run.answer(id, 'once');
    expect(await first).toBe('once');

    const second = agent.requestApproval({ command: 'rm -rf src' });
    run.answer((await approvalOf(run, 'rm -rf src')).id, 'deny');
    expect(await second).toBe('deny');
    agent.complete('Done.');
    expect((await outcome).status).toBe('completed');
  });

  it('denies, stops and fails when our approval deadline passes, with the timeout paused meanwhile', async () => {
    let choice;
    hermes.behaviour = async (agent) => (choice = await agent.requestApproval({ command: 'rm -rf build' }));
    const run = new MemoryRun({ timeoutSeconds: 0.05, approvalTimeoutSeconds: 0.2 });
    expect(await execute(run)).toMatchObject(failed(/approval of `rm -rf build` expired/));
    expect([choice, hermes.runs[0].stopRequested]).toEqual(['deny', true]);
  });

  it.each([
    { name: 'carries on', then: () => undefined, agentCompleted: undefined },
    { name: 'completes at once', then: (agent) => agent.complete('Skipped that.'), agentCompleted: true },
  ])("fails when Hermes' own approval deadline passes and the agent $name", async ({ then, agentCompleted }) => {
    const { run, outcome, agent } = await begin();
    void agent.requestApproval({ command: 'rm -rf build' });
    await approvalOf(run, 'rm -rf build');
    agent.expirePrompts();
    then(agent);
    expect(await outcome).toMatchObject(failed(/expired/));
    expect([agent.active, (await outcome).agentCompleted]).toEqual([false, agentCompleted]);
  });

  it('keeps an approval across a restart, and answers it without a stream', async () => {
    const { run, outcome, agent } = await begin();
    const choice = agent.requestApproval({ command: 'rm -rf build' });
    const approval = await approvalOf(run, 'rm -rf build');
    await eventually(() => expect(JSON.stringify(run.checkpoint)).toContain('rm -rf build'));
    run.stop();
    await outcome;
    agent.killStream({ forGood: true });

    const next = run.afterCrash();
    execute(next, anExecutor());
    expect(await approvalOf(next, 'rm -rf build')).toEqual(approval);
    next.answer(approval.id, 'session');
    expect(await choice).toBe('session');
  });

  it('does not give a repeated answer to the next approval', async () => {
    const { run, agent } = await begin();
    hermes.faults.add({ path: '/approval', loseReply: true });
    let second;
    void agent.requestApproval({ command: 'first' }).then(async () => {
      second = await agent.requestApproval({ command: 'second' });
    });
    run.answer((await approvalOf(run, 'first')).id, 'once');
    await approvalOf(run, 'second');
    expect(second).toBeUndefined();
  });
});

describe('what dialect A leaves to its caller', () => {
  beforeEach(() => startGateway('A'));

  it('refuses a model that Hermes would ignore, and starts nothing', async () => {
    expect(await execute(new MemoryRun({ model: 'other/model' }))).toEqual(
      failed(/"other\/model".*only fast.*model_routes/),
    );
    expect(hermes.runs).toEqual([]);
  });

  it('does not hand the work to another profile whose gateway ignores the prefix', async () => {
    await hermes.close();
    hermes = await HermesSimulator.start({ dialect: 'A', soleProfile: 'default', profiles: { default: { apiKey } } });
    const run = new MemoryRun();
    execute(run, anExecutor());
    await reasonOf(run, 'queued', /ignores \/p\/product/);
    expect(hermes.runs).toEqual([]);
  });

  it('waits for a history that cannot be read now, and says when it is gone', async () => {
    hermes.behaviour = (agent) => agent.complete('Done.');
    await execute(new MemoryRun({ sessionId: 'talk', prompt: 'One.' }));
    hermes.faults.add({ path: '/messages', status: 503 });
    await execute(new MemoryRun({ sessionId: 'talk', prompt: 'Two.' }));
    expect(hermes.runs[1].heard).toEqual(['One.', 'Two.']);

    const orphan = new MemoryRun({ sessionId: 'deleted' });
    expect((await execute(orphan)).status).toBe('completed');
    expect(orphan.entries[0]).toMatchObject({ kind: 'warning', message: expect.stringContaining('no longer has') });
  });

  it('refuses to continue a session on a build that serves no messages', async () => {
    hermes.faults.add({ path: '/messages', status: 404, body: '404: Not Found' });
    expect(await execute(new MemoryRun({ sessionId: 'talk' }))).toEqual(failed(/too old to continue a session/));
  });

  it('passes on the newest part of a session that is too long for one request', async () => {
    hermes.behaviour = (agent) => agent.complete('Done.');
    const prompts = ['a', 'b', 'c'].map((letter) => letter.repeat(600_000));
    const runs = prompts.map((prompt) => new MemoryRun({ sessionId: 'talk', prompt }));
    for (const run of runs) await execute(run);
    expect(hermes.runs[2].heard.map((prompt) => prompt[0])).toEqual(['b', 'c']);
    expect(runs[2].entries[0].message).toMatch(/oldest messages are left out/);
  });

  it('reads a session of more than a page once, although Hermes ignores paging', async () => {
    const { run, outcome, agent } = await begin();
    agent.killStream({ forGood: true });
    for (let step = 0; step < 300; step++) agent.useTool(`step-${step}`);
    agent.complete('Done.');
    await outcome;
    expect(run.entries.filter(({ message }) => message === 'Ended.')).toHaveLength(300);
  });

  it("shows the command of an approval that the stream did not bring, masked, with Hermes' own deadline", async () => {
    const { run, outcome, agent } = await begin();
    run.stop();
    await outcome;
    agent.killStream({ forGood: true });
    const choice = agent.requestApproval({ command: `chmod -R 777 ${apiKey}` });
    const askedBy = Date.now();
    await eventually(() => expect(Date.now()).toBeGreaterThan(askedBy + 10));

    const next = Object.assign(run.afterCrash(), { secrets: [apiKey] });
    execute(next, anExecutor({ hermesApprovalSeconds: 200 }));
    const { id, expiresAt, choices } = await approvalOf(next, 'chmod -R 777 [secret]');
    expect(Date.parse(expiresAt)).toBeLessThanOrEqual(askedBy + 200_000);
    expect(choices).toEqual(['once', 'deny']);
    next.answer(id, 'once');
    expect(await choice).toBe('once');
  });

  it('offers only to deny a command that cannot be read', async () => {
    const { run, agent } = await begin();
    agent.killStream({ forGood: true });
    hermes.faults.add({ path: '/messages', status: 503, times: Infinity });
    void agent.requestApproval({ command: 'rm -rf build' });
    expect(await approvalOf(run, undefined)).toMatchObject({ choices: ['deny'] });
  });

  it('fails a run whose approval came and went while the runner was away', async () => {
    const { run, outcome, agent } = await begin();
    run.stop();
    await outcome;
    agent.killStream({ forGood: true });
    await agent.requestApproval({ command: 'rm -rf build', timeoutSeconds: 0 });
    const next = run.afterCrash();
    expect(await execute(next, anExecutor())).toMatchObject(failed(/expired unanswered/));
    expect(next.reports.filter(({ approval }) => approval)).toEqual([]);
  });

  it('does not let the answer to one command allow the next, which was asked while the runner was away', async () => {
    const { run, outcome, agent } = await begin();
    void agent.requestApproval({ command: 'ls' });
    const { id } = await approvalOf(run, 'ls');
    await eventually(() => expect(run.checkpoint.openQuestions).toHaveLength(1));
    run.stop();
    await outcome;
    agent.killStream({ forGood: true });
    agent.expirePrompts();
    const second = agent.requestApproval({ command: 'rm -rf src' });

    const next = run.afterCrash();
    next.checkpoint.openQuestions[0].askedAt -= 30;
    next.answer(id, 'once');
    expect(await execute(next, anExecutor())).toMatchObject(failed(/`ls` expired/));
    expect(await second).toBe('deny');
  });

  it('says so when an old build refuses to stop, and when it has stopped telling of tools', async () => {
    const { run, outcome, agent } = await begin();
    run.stop();
    await outcome;
    const next = run.afterCrash();
    next.checkpoint.startedAt -= 360_000;
    const notFound = { error: { message: 'Run not found', code: 'run_not_found' } };
    hermes.faults.add({ path: '/stop', status: 404, body: notFound, times: Infinity });
    // Such a build ends the stream properly, with nothing in it about the tools.
    hermes.faults.add({ path: '/events', status: 200, body: 'data: {"event": "run.completed"}\n\n' });
    next.cancel();
    const ended = execute(next, anExecutor());
    await reasonOf(next, 'running', /refused to stop/);
    agent.useTool('terminal', 'make');
    agent.complete('Done.');
    expect(await ended).toMatchObject({ status: 'canceled', agentCompleted: true, output: 'Done.' });
    expect(next.entries.map(({ message }) => message).join('\n')).toMatch(/refused to stop[^]*did not tell of[^]*make/);
  });
});

describe.each(['B-early', 'B', 'C'])('an ambiguous create in dialect %s', (dialect) => {
  beforeEach(() => startGateway(dialect));

  it.each([{ loseReply: true }, { drop: true }, { status: 502 }])('runs once after %j', async (fault) => {
    hermes.behaviour = (agent) => agent.complete('Done.');
    hermes.faults.add({ ...CREATE, ...fault });
    expect((await execute(new MemoryRun())).status).toBe('completed');
    expect(hermes.runs).toHaveLength(1);
  });

  it('is resent with the stored body after a crash', async () => {
    const run = await crashDuringCreate({ holdReply: never });
    run.request = { ...run.request, prompt: 'Rendered differently.' };
    hermes.runs[0].complete('Done.');
    expect(await execute(run, anExecutor())).toMatchObject({ status: 'completed', output: 'Done.' });
    expect(hermes.runs).toHaveLength(1);
  });

  it('is found and stopped by a cancel, even behind a 503', async () => {
    const run = await crashDuringCreate({ holdReply: never });
    run.cancel();
    hermes.faults.add({ ...CREATE, status: 503 });
    expect((await execute(run, anExecutor())).status).toBe('canceled');
    expect(hermes.runs).toMatchObject([{ status: 'cancelled' }]);
  });
});

describe('an ambiguous create that is not safe to resend', () => {
  it('fails at once in dialect A, and holds the agent until the gateway is idle', async () => {
    await startGateway('A');
    hermes.faults.add({ ...CREATE, loseReply: true });
    const idleness = (active_runs) => ({
      path: '/health/detailed',
      status: 200,
      body: { api_server: { active_runs } },
    });
    const busy = hermes.faults.add({ ...idleness(1), times: Infinity });
    const run = new MemoryRun({ timeoutSeconds: 0.01 });
    const outcome = execute(run);
    await eventually(() => expect(busy.hits).toBeGreaterThan(2));
    expect(run.concluded).toEqual(failed(/not sent again/));

    hermes.faults.clear();
    hermes.faults.add(idleness(0));
    expect(await outcome).toEqual(run.concluded);
    expect(requestsTo('/v1/runs')).toHaveLength(1);
  });

  it('fails after a crash in dialect A, and frees the agent when the gateway goes down', async () => {
    await startGateway('A');
    const run = await crashDuringCreate({ holdReply: never });
    const outcome = execute(run, anExecutor());
    await eventually(() => expect(run.concluded).toEqual(failed(/not sent again/)));
    await hermes.goDown();
    expect(await outcome).toEqual(run.concluded);
    expect(hermes.runs).toHaveLength(1);
  });

  it.each([
    { name: 'downgraded', dialect: 'A', believed: { runs_idempotency: { supported: true, durable: true } } },
    { name: 'upgraded', dialect: 'C', believed: {} },
    { name: 'keeping keys in memory', dialect: 'B', believed: { runs_idempotency: { durable: false } } },
  ])('is not resent to a gateway that is $name', async ({ dialect, believed }) => {
    await startGateway(dialect);
    hermes.faults.add({ path: '/v1/capabilities', status: 200, body: { features: believed } });
    hermes.faults.add({ ...CREATE, loseReply: true });
    const run = new MemoryRun();
    execute(run);
    await eventually(() => expect(run.concluded).toEqual(failed(/not sent again/)));
    expect(requestsTo('/v1/runs')).toHaveLength(1);
  });

  it('is not resent under a rotated key', async () => {
    await startGateway('C');
    const run = await crashDuringCreate({ holdReply: never });
    hermes.addProfile('product', { apiKey: 'rotated-key-0123456789' });
    execute(run, anExecutor({ apiKey: 'rotated-key-0123456789' }));
    await reasonOf(run, 'queued', /apiKey has changed/);
    expect(hermes.runs).toHaveLength(1);
  });
});

describe('a gateway that does not take the run', () => {
  beforeEach(() => startGateway('A'));
  const refuse = (status, body) => () => hermes.faults.add({ ...CREATE, status, body, times: Infinity });

  it.each([
    { name: 'down', obstruct: () => hermes.goDown(), reason: /ECONNREFUSED/ },
    { name: 'full', obstruct: refuse(429), reason: /429/ },
    { name: 'draining', obstruct: refuse(503), reason: /503/ },
    { name: 'refusing the key', obstruct: refuse(401), reason: /apiKey/ },
    { name: 'not serving the profile', obstruct: refuse(404, { error: 'Unknown profile' }), reason: /baseUrl/ },
  ])('keeps it queued while $name', async ({ obstruct, reason }) => {
    hermes.behaviour = (agent) => agent.complete('Done.');
    await execute(new MemoryRun());
    await obstruct();
    const run = new MemoryRun();
    const outcome = execute(run);
    await reasonOf(run, 'queued', reason);
    expect(run.progress.startedAt).toBeUndefined();

    hermes.faults.clear();
    await hermes.comeUp();
    expect((await outcome).status).toBe('completed');
    expect(hermes.runs).toHaveLength(2);
  });

  it('lets a queued run be canceled', async () => {
    await hermes.goDown();
    const run = new MemoryRun();
    const outcome = execute(run);
    await reasonOf(run, 'queued', /cannot be reached/);
    run.cancel();
    expect(await outcome).toEqual({ status: 'canceled' });
  });

  it('fails a run whose own request is at fault', async () => {
    expect(await execute(new MemoryRun({ prompt: '' }))).toEqual(failed(/400.*input/));
  });
});

describe('following a run', () => {
  beforeEach(() => startGateway('C'));

  it('asks for capabilities once, and charges a continued session the difference', async () => {
    hermes.behaviour = (agent) => agent.complete('Done.', { costUsd: 0.1 });
    for (let turn = 0; turn < 3; turn++) {
      const { usage } = await execute(new MemoryRun({ sessionId: 'talk', model: 'other/model' }));
      expect(usage).toMatchObject({ costUsd: 0.1, model: 'other/model' });
    }
    expect(requestsTo('/v1/capabilities')).toHaveLength(1);
  });

  it('resumes a broken stream where it left off', async () => {
    const { run, outcome, agent } = await begin();
    agent.say('one.');
    await eventually(() => expect(run.said).toBe('one.'));
    agent.killStream();
    agent.say('two.');
    agent.complete('Done.');
    await outcome;
    expect(run.said).toBe('one.two.');
    expect(requestsTo('/events').at(-1).headers['last-event-id']).toBe('0');
  });

  it('does not end an entry inside a secret', async () => {
    const { run, outcome, agent } = await begin();
    run.secrets = [apiKey];
    agent.say(`${'x'.repeat(9000)} ${apiKey.slice(0, 9)}`);
    agent.say(apiKey.slice(9));
    agent.complete('Done.');
    await outcome;
    expect(run.entries[0].message).toContain(apiKey);
  });

  it('believes the poll, not a terminal event', async () => {
    const { outcome, agent } = await begin();
    agent.emit('run.failed', { error: 'Not really' });
    await morePolls(agent);
    agent.complete('Done.');
    expect((await outcome).status).toBe('completed');
  });

  it("does not take a proxy's 404 for the end of the run", async () => {
    const { run, outcome, agent } = await begin();
    hermes.faults.add({ path: agent.id, status: 404, body: 'Not Found', times: 2 });
    await eventually(() => expect(run.reports.some(({ reason }) => reason?.includes('404'))).toBe(true));
    agent.complete('Done.');
    expect((await outcome).status).toBe('completed');
  });

  it('keeps the original deadline, and its reason for stopping, across restarts', async () => {
    hermes.behaviour = (agent) => (agent.ignoreStop = true);
    const { run, outcome, agent } = await begin();
    run.stop();
    await outcome;

    const late = run.afterCrash();
    late.checkpoint.deadline = Date.now() - 1;
    const stopping = execute(late, anExecutor());
    await eventually(() => expect(agent.stopRequested).toBe(true));
    late.stop();
    await stopping;

    agent.cancel();
    expect(await execute(late.afterCrash(), anExecutor())).toMatchObject(failed(/timed out/));
  });
});

describe('filling a gap', () => {
  beforeEach(() => startGateway('C'));

  it('takes only its own part of a continued session, and masks a secret before it cuts', async () => {
    hermes.behaviour = (agent) => agent.complete('An earlier answer.');
    await execute(new MemoryRun({ sessionId: 'talk' }));
    hermes.behaviour = undefined;
    const { run, outcome, agent } = await begin({ sessionId: 'talk' });
    run.secrets = [apiKey];
    agent.killStream({ forGood: true });
    agent.useTool('terminal', `${'x'.repeat(478)}${apiKey}`);
    agent.complete('Done.');
    await outcome;
    expect(run.said).toBe('Done.');
    expect(run.entries[1].message).toMatch(/x\[secret\]/);
  });

  it("brings back the middle that Hermes' backlog dropped, from several pages of messages", async () => {
    const { run, outcome, agent } = await begin();
    const steps = Array.from({ length: 400 }, (_, step) => `step-${step}`);
    const work = (step) => (agent.say(`${step};`), agent.useTool(step));
    work(steps[0]);
    await eventually(() => expect(run.entries).toHaveLength(3));
    run.stop();
    await outcome;
    steps.slice(1).forEach(work);
    agent.complete();

    const next = run.afterCrash();
    await execute(next, anExecutor());
    expect(next.entries.some(({ message }) => /from its session/.test(message))).toBe(true);
    expect(next.said.split(';').filter(Boolean).sort()).toEqual([...steps].sort());
    expect(next.entries.flatMap(({ title }) => title ?? []).sort()).toEqual([...steps, ...steps].sort());
  });
});

describe('a clarifying question', () => {
  beforeEach(() => startGateway('C'));
  const questionOf = (run) =>
    eventually(() => (expect(run.progress.approval.kind).toBe('clarify'), run.progress.approval));

  it('is found without a stream, and answered in words', async () => {
    const { run, outcome, agent } = await begin();
    agent.killStream({ forGood: true });
    const answer = agent.clarify({ question: 'Which?', choices: ['a', 'b'], multiSelect: true });
    run.wakeup.wake();
    const question = await questionOf(run);
    expect(question).toMatchObject({ question: 'Which?', choices: ['a', 'b'], multiSelect: true });
    run.answer(question.id, 'Neither');
    expect(await answer).toBe('Neither');
    agent.complete('Done.');
    expect((await outcome).status).toBe('completed');
  });

  it.each([
    { name: 'our', request: { approvalTimeoutSeconds: 0.1 }, expire: () => undefined },
    { name: "Hermes'", request: {}, expire: (agent) => agent.expirePrompts() },
  ])('stops and fails the run at $name deadline', async ({ request, expire }) => {
    const { run, outcome, agent } = await begin(request);
    void agent.clarify({ question: 'Which?' });
    await eventually(() => expect(run.reports.some(({ approval }) => approval)).toBe(true));
    expire(agent);
    expect(await outcome).toMatchObject(failed(/question "Which\?" expired/));
    expect(hermes.runs).toMatchObject([{ active: false }]);
  });
});

describe('steering', () => {
  const fatesAre = (run, ...statuses) =>
    eventually(() => expect(run.progress.steering.outcomes.map(({ status }) => status)).toEqual(statuses));

  it.each([
    { dialect: 'B-early', unread: 'accepted' },
    { dialect: 'B', unread: 'undelivered' },
    { dialect: 'C', unread: 'undelivered' },
  ])('tells a text that was read from one that was not, in $dialect', async ({ dialect, unread }) => {
    await startGateway(dialect);
    const { run, outcome, agent } = await begin();
    run.steer('Be brief.');
    await fatesAre(run, 'accepted');
    agent.useTool('terminal');
    await fatesAre(run, 'delivered');
    run.steer('Be brief.');
    await fatesAre(run, 'delivered', 'accepted');
    agent.complete('Done.');
    await outcome;
    await fatesAre(run, 'delivered', unread);
    expect(agent.steers).toEqual(['Be brief.', 'Be brief.']);
  });

  it('is ruled out in A', async () => {
    await startGateway('A');
    const { run } = await begin();
    expect(run.progress.steering.obstacle).toMatch(/0\.21\.1/);
  });

  it('waits out an approval and a 503, in order', async () => {
    await startGateway('C');
    const { run, agent } = await begin();
    void agent.requestApproval({ command: 'rm' });
    const { id } = await approvalOf(run, 'rm');
    hermes.faults.add({ path: '/steer', status: 503 });
    run.steer('One.');
    run.steer('Two.');
    run.answer(id, 'once');
    await fatesAre(run, 'accepted', 'accepted');
    expect(agent.steers).toEqual(['One.', 'Two.']);
  });

  it('never repeats a text whose answer was lost, to a fault or a crash, and says when one is refused', async () => {
    await startGateway('C');
    const { run, outcome, agent } = await begin();
    hermes.faults.add({ path: '/steer', loseReply: true });
    hermes.faults.add({ path: '/steer', status: 409, body: { error: { code: 'steer_not_accepted' } } });
    hermes.faults.add({ path: '/steer', holdReply: never });
    for (const text of ['Lost.', 'Refused.', 'In flight.']) run.steer(text);
    await eventually(() => expect(agent.steers).toHaveLength(2));
    const next = run.afterCrash();
    run.stop();
    await outcome;

    execute(next, anExecutor());
    await morePolls(agent);
    await fatesAre(next, 'unconfirmed', 'undelivered', 'unconfirmed');
    expect(agent.steers).toEqual(['Lost.', 'In flight.']);
  });
});
