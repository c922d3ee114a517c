import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.js';
import { scratchFolder } from '../support/storage.js';
import { COMMENT, hasLabels, labelled, useWorld } from '../support/world.js';
import { agentStep, gateStep, noteStep, Workflows } from './workflow-driver.js';

const folder = scratchFolder();
const CHECK = 'printf "%s|%s" "$INPUT_TEXT" "$INPUT_FAILURE"; test -e mended || { echo broken >&2; exit 3; }';
const world = useWorld({
  agents: [{ profile: 'checks', executor: 'shell', cwd: folder, commands: [CHECK, 'sleep 600'] }],
});

describe('a workflow', () => {
  let flows, runner;
  const shellStep = (name, command, fields = {}) => ({ name, type: 'shell', runner, command, ...fields });
  const statusesOf = ({ attempts }) => attempts.map(({ step, status }) => `${step} ${status}`);

  beforeAll(async () => {
    flows = new Workflows(world.api);
    runner = (await world.api.listRunners()).runners[0].name;
  });
  afterEach(() => flows.removeAll());

  it('from the build, judge, fix template hands each finding back, and ends at its bound', async () => {
    const [builder, judge] = [world.agent(), world.agent()];
    const answers = ['--set', `AGENT_PROFILE=${builder.profile}`, '--set', `JUDGE_PROFILE=${judge.profile}`];
    expect(await world.product.cli('workflow', 'add', '--template', 'build-judge-fix', ...answers)).toMatchObject({
      code: 0,
    });
    world.hermes.behaviour = (run) =>
      run.complete(
        run.prompt.includes('Do not take its word')
          ? `Flaw ${judge.runs().length}. Would PASS without it.\nPARALLAX_SUMMARY: FAIL, not yet.`
          : `Build ${builder.runs().length} of {{input}}`,
      );
    const id = await flows.start('build-judge-fix', 'Add a cart');
    const ended = await flows.like(id, { status: 'failed' });

    expect(ended.error).toMatch(/"judge" failed, and has gone back 3 times, which is its bound/);
    expect(ended.attempts.map(({ backTo }) => backTo).filter(Boolean)).toEqual(['build', 'build', 'build']);
    expect(builder.runs().map(({ prompt }) => /Flaw \d/.exec(prompt)?.[0])).toEqual([
      undefined,
      'Flaw 1',
      'Flaw 2',
      'Flaw 3',
    ]);
    expect(judge.runs()).toHaveLength(4);
    expect(judge.runs()[3].prompt).toMatch(/Add a cart[^]*Build 4 of \{\{input\}\}/);
  });

  it.each([
    ['I read it all.\n**PARALLAX_SUMMARY: PASS**', 'completed'],
    ['PARALLAX_SUMMARY: PASS or FAIL, I cannot tell.', 'failed'],
  ])('judges %j by passIf as %s', async (answer, status) => {
    const judge = world.agent();
    world.hermes.behaviour = (run) => run.complete(answer);
    const id = await flows.run({ id: `judged-${status}`, steps: [agentStep('judge', judge, { passIf: '^PASS' })] });
    expect((await flows.like(id, { status })).attempts).toMatchObject([{ status }]);
  });

  it('goes on past an agent that it does not wait for, and keeps its version through an edit', async () => {
    const agent = world.agent();
    const steps = [
      agentStep('tell', agent, { wait: false }),
      gateStep('ok'),
      noteStep('end', 'Old: {{steps.ok.note}}'),
    ];
    const id = await flows.run({ id: 'edited', steps });
    const gate = await flows.gate(id);
    await flows.save({ id: 'edited', steps: [noteStep('end', 'New')] });
    const stale = world.api.saveWorkflow({ body: { id: 'edited', name: 'W', steps }, query: { version: 1 } });
    await expect(stale).rejects.toMatchObject({ status: 409, code: 'workflow_changed' });

    const approved = await world.product.cli('gate', 'approve', gate.id, '--note', 'go', '--hash', gate.contentHash);
    expect(approved.code).toBe(0);
    const ended = await flows.like(id, { status: 'completed', version: 1 });
    expect(statusesOf(ended)).toEqual(['tell requested', 'ok approved', 'end completed']);
    expect(ended.attempts[2].output).toBe('Old: go');
    (await agent.run()).complete();
  });

  it('gives a command its values in the environment, and lapses an approval whose content has changed', async () => {
    const agent = world.agent();
    const hostile = `"; touch ${folder}/owned; $(touch ${folder}/owned) \`id\``;
    const check = shellStep('check', CHECK, { inputs: { TEXT: '{{steps.build.output}}' }, onFail: 'build' });
    const id = await flows.run({ steps: [agentStep('build', agent), gateStep('ship', 'Ship it?'), check] });
    (await agent.run()).complete(hostile);
    const first = await flows.gate(id);
    await world.api.approveGate({ path: { id: first.id } });
    const again = await agent.run(2);
    expect(again.prompt).toMatch(/The step "check" failed[^]*exited with code 3[^]*broken/);
    writeFileSync(join(folder, 'mended'), '');
    again.complete(hostile);

    const second = await flows.gate(id);
    const unread = world.api.approveGate({ path: { id: second.id }, body: { contentHash: first.contentHash } });
    await expect(unread).rejects.toMatchObject({ code: 'content_changed' });
    await world.api.approveGate({ path: { id: second.id }, body: { contentHash: second.contentHash } });
    const ended = await flows.like(id, { status: 'completed' });
    expect(statusesOf(ended)).toEqual([
      'build completed',
      'ship lapsed',
      'check failed',
      'build completed',
      'ship approved',
      'check completed',
    ]);
    expect(ended.attempts.at(-1).output).toBe(`${hostile}|`);
    expect(existsSync(join(folder, 'owned'))).toBe(false);
  });

  it('fails a command that its runner has not opted into, or that outlasts its timeout', async () => {
    const errorOf = async (step) => (await flows.like(await flows.run({ steps: [step] }), { status: 'failed' })).error;
    const touch = `touch ${folder}/owned`;
    const errors = await Promise.all([
      errorOf(shellStep('s', touch)),
      errorOf(shellStep('s', touch, { runner: 'elsewhere' })),
      errorOf(shellStep('s', touch, { agent: world.agent().profile })),
      errorOf(agentStep('s', { profile: 'checks' }, { prompt: CHECK })),
      errorOf(shellStep('s', 'sleep 600', { timeoutSeconds: 1 })),
    ]);
    const causes = [
      'not opted into this command',
      'no runner',
      'not opted into shell',
      'takes no prompts',
      'timed out',
    ];
    expect(errors).toEqual(causes.map((cause) => expect.stringContaining(cause)));
    expect(existsSync(join(folder, 'owned'))).toBe(false);
  });

  it('holds no agent at a gate, which only a person with a full key can answer', async () => {
    const agent = world.agent();
    const id = await flows.run({ steps: [agentStep('plan', agent), gateStep('ok'), agentStep('do', agent)] });
    (await agent.run()).complete('A plan');
    const gate = await flows.gate(id);
    await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Meanwhile' } });
    (await agent.run(2)).complete();

    for (const body of [{ scope: 'runner' }, { scope: 'user', readOnly: true }]) {
      const { key } = await world.api.createKey({ body });
      expect((await world.product.http('POST', `/v1/gates/${gate.id}/approve`, { key })).status).toBe(401);
    }
    await world.api.rejectGate({ path: { id: gate.id }, body: { note: 'Too risky' } });
    expect((await flows.like(id, { status: 'rejected' })).error).toMatch(/rejected "ok": Too risky/);
    expect(agent.runs()).toHaveLength(2);
    expect(await world.product.cli('log', 'verify')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/all hold/),
    });
  });

  it('is started by a route once, with its marker, and has its result written back', async () => {
    const stage = await world.stage();
    const { agent } = stage;
    const target = { workflowId: 'routed' };
    const guard = { refire: 'per-change' };
    await stage.route({ target, guard, match: labelled('go'), prompt: 'Fix {{ticket.title}}', outcome: COMMENT });
    const issue = stage.repo.openIssue({ title: 'the cart', labels: ['go'] });
    await stage.queueLike([{ reason: expect.stringContaining('the workflow "routed" is missing') }]);

    await flows.save({
      id: 'routed',
      steps: [agentStep('fix', agent, { prompt: 'Task: {{input}}!' }), gateStep('ok')],
    });
    const run = await agent.run();
    expect(run.prompt).toMatch(/^Task: Fix the cart!/);
    await hasLabels(issue, ['go', 'parallax:in-progress']);
    issue.edit({ body: 'Working on it.' }, agent.login);
    await stage.poll();
    run.complete('PARALLAX_SUMMARY: Mended.');
    const parent = await stage.runLike({ status: 'running', statusReason: 'Waiting for a person at the gate "ok".' });
    await world.api.approveGate({ path: { id: (await flows.gate(parent.workflowRunId)).id } });

    await hasLabels(issue, ['go', 'parallax:done']);
    await stage.settle();
    expect(issue.comments.map(({ body }) => body)).toEqual([expect.stringContaining('Mended.')]);
    expect([agent.runs().length, await stage.queue()]).toEqual([1, []]);
  });

  it("stops its step's run when it is canceled, and begins anew when the route's run is retried", async () => {
    const stage = await world.stage();
    await flows.save({ id: 'stopped', steps: [agentStep('fix', stage.agent)] });
    await stage.route({ target: { workflowId: 'stopped' }, match: labelled('go') });
    const issue = stage.repo.openIssue({ title: 'Work', labels: ['go'] });
    await stage.agent.run();
    const parent = await stage.runLike({ agentProfile: 'workflow:stopped' });
    await world.api.cancelRun({ path: { id: parent.id } });
    await flows.like(parent.workflowRunId, { status: 'canceled' });
    const step = await stage.runLike({ status: 'canceled', agentProfile: stage.agent.profile }, 2);
    expect((await stage.runLike({ status: 'canceled' })).endedAt >= step.endedAt).toBe(true);
    await expect(world.api.retryRun({ path: { id: step.id } })).rejects.toMatchObject({ code: 'not_retryable' });

    await world.api.retryRun({ path: { id: parent.id } });
    (await stage.agent.run(2)).fail('No.');
    await hasLabels(issue, ['go', 'parallax:failed']);
  });

  it('keeps the item for a step that it did not wait for, and drops one whose label was taken off', async () => {
    const stage = await world.stage();
    await flows.save({ id: 'loose', steps: [agentStep('fix', stage.agent, { wait: false })] });
    const route = await stage.route({ target: { workflowId: 'loose' }, priority: 7, match: labelled('go') });
    const first = stage.repo.openIssue({ title: 'First', labels: ['go'] });
    const run = await stage.agent.run();
    await stage.runLike({ status: 'running', statusReason: 'Waiting for its last steps to end.' });
    const second = stage.repo.openIssue({ title: 'Second', labels: ['go'] });
    await stage.queueLike([{ priority: 7, agentProfile: stage.agent.profile }]);
    await world.api.pause({ body: { routeId: route.id } });
    await stage.queueLike([{ waitingFor: 'route-paused' }]);
    second.removeLabel('go');
    await stage.poll();
    await world.api.resume({ body: { routeId: route.id } });
    run.fail('No.');
    await hasLabels(first, ['go', 'parallax:failed']);
    await hasLabels(second, []);
    expect(stage.agent.runs()).toHaveLength(1);
  });

  it('is not started by its own steps, and makes up for the events of a pause', async () => {
    const agent = world.agent();
    world.hermes.behaviour = (run) => run.complete('PARALLAX_SUMMARY: Done.');
    const trigger = { type: 'event', event: 'run.completed', actor: agent.profile };
    const steps = [agentStep('one', agent), agentStep('two', agent, { prompt: 'After {{steps.one.output}}' })];
    await flows.save({ id: 'echo', trigger, steps });
    await world.api.pauseWorkflow({ path: { id: 'echo' } });
    for (const prompt of ['A', 'B']) await world.api.createRun({ body: { agentProfile: agent.profile, prompt } });
    await eventually(async () => {
      const { runs } = await world.api.listRuns({ query: { agentProfile: agent.profile, status: 'completed' } });
      expect(runs).toHaveLength(2);
    });
    await world.api.resumeWorkflow({ path: { id: 'echo' } });
    await eventually(async () => {
      const { events } = await world.api.listEvents({ query: { type: 'workflow.skipped' } });
      expect(events).toMatchObject(Array(4).fill({ decision: { detail: expect.stringMatching(/itself led to it/) } }));
    });
    await flows.runsLike('echo', [{ status: 'completed' }, { status: 'completed' }]);
    expect(agent.runs()).toHaveLength(6);
    expect(agent.runs()[5].prompt).toMatch(/^After PARALLAX_SUMMARY[^]*make the last line of your answer/);
  });

  it('on a schedule fires at once, and not again while its last run waits', async () => {
    await flows.save({ id: 'timed', trigger: { type: 'schedule', everyMinutes: 0.01 }, steps: [gateStep('ok')] });
    const [{ id }] = await flows.runsLike('timed', [{ status: 'waiting', origin: 'schedule' }]);
    await eventually(async () => {
      const { workflow } = await world.api.getWorkflow({ path: { id: 'timed' } });
      expect([workflow.isBehind, Date.parse(workflow.nextRunAt) < Date.now()]).toEqual([true, true]);
    });
    // Saving wakes its schedule.
    await flows.save({ id: 'timed', trigger: { type: 'schedule', everyMinutes: 0.011 }, steps: [gateStep('ok')] });
    await world.api.cancelWorkflowRun({ path: { id } });
    await flows.runsLike('timed', [{ status: 'waiting' }, { id, status: 'canceled' }]);
  });

  it('is refused from a file at its line, with the step and the field', async () => {
    const file = join(folder, 'flow.yaml');
    writeFileSync(
      file,
      '\uFEFFname: W\r\nsteps:\r\n  - name: say\r\n    type: note\r\n    text: hi\r\n    onFail: x\r\n',
    );
    const { code, stderr } = await world.product.cli('workflow', 'add', file);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/line 6: steps\[0\].onFail: must name an earl.*"say"/)]);
  });
});
