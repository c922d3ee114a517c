import { createParallax } from '#sdk';
import { WorkFeed } from '../../libs/domain/runs/src/protocol/work-feed.js';
import { eventually } from '../support/eventually.js';
import { COMMENT, hasLabels, HERMES_KEY, labelAdded, latch, useWorld } from '../support/world.js';

const flood = 'process.stdout.write("first\\n" + ("x".repeat(999) + "\\n").repeat(12_000) + "last\\n")';
const world = useWorld({
  idleAgents: 12,
  agents: [{ profile: 'flood', executor: 'command', command: [process.execPath, '-e', flood] }],
});

async function started(route = {}, fields = {}) {
  const stage = await world.stage();
  await stage.route({ match: labelAdded('go'), outcome: { ...COMMENT, labels: { add: ['reviewed'] } }, ...route });
  const issue = stage.repo.openIssue({ title: 'Work', labels: ['go'], ...fields });
  const run = await stage.agent.run();
  return { stage, issue, run, path: { id: (await stage.runLike({})).id } };
}

const transcript = async (path) =>
  (await world.api.listRunEvents({ path })).events.map(({ message }) => message).join('\n');

it('completes although the event stream dies in mid-run, with usage and cost', async () => {
  const { stage, issue, run, path } = await started({ execution: { modelOverride: 'small-model' } });
  expect(run).toMatchObject({ idempotencyKey: path.id, body: { model: 'small-model' } });
  run.useTool('terminal', 'ls src');
  await eventually(async () => expect(await transcript(path)).toContain('ls src'));
  await hasLabels(issue, ['go', 'parallax:in-progress']);

  run.killStream({ forGood: true });
  run.complete('PARALLAX_SUMMARY: Fine.', {
    usage: { input_tokens: 900, output_tokens: 40, total_tokens: 940 },
    costUsd: 0.25,
  });
  await stage.runLike({
    status: 'completed',
    summary: 'Fine.',
    hermesRunId: run.id,
    usage: { totalTokens: 940, costUsd: 0.25 },
  });
  await hasLabels(issue, ['go', 'reviewed', 'parallax:done']);
});

it('stops a run past its timeout and fails it; taking parallax:failed off runs it again', async () => {
  const { stage, issue, run } = await started({
    execution: { timeoutSeconds: 1 },
    prompt: 'Added: {{changes.labelsAdded}}',
  });
  await hasLabels(issue, ['go', 'parallax:failed']);
  expect(run).toMatchObject({ stopRequested: true, status: 'cancelled' });
  const { error } = await stage.runLike({ status: 'failed', error: expect.stringMatching(/timeout|timed out/i) });
  expect(issue.comments).toMatchObject([{ body: expect.stringContaining(error) }]);

  world.hermes.behaviour = (again) => again.complete('Done.');
  issue.removeLabel('parallax:failed');
  await hasLabels(issue, ['go', 'reviewed', 'parallax:done']);
  await stage.settle();
  expect(stage.agent.runs().map(({ prompt }) => prompt.split('\n')[0])).toEqual(['Added: go', 'Added: go']);
});

it('keeps the agent until a canceled run has really stopped, writes no comment, and retries once', async () => {
  const { stage, issue, run, path } = await started();
  run.ignoreStop = true;
  await world.api.cancelRun({ path });
  await eventually(() => expect(run.stopRequested).toBe(true));
  await stage.runLike({ status: 'running', statusReason: expect.stringContaining('stop') });
  await expect(world.api.retryRun({ path })).rejects.toMatchObject({ status: 409 });

  run.cancel();
  await stage.runLike({ status: 'canceled' });
  await stage.settle();
  expect(issue).toMatchObject({ labels: ['go'], comments: [] });

  await Promise.allSettled([world.api.retryRun({ path }), world.api.retryRun({ path })]);
  (await stage.agent.run(2)).complete('Done.');
  await hasLabels(issue, ['go', 'reviewed', 'parallax:done']);
  await expect(world.api.retryRun({ path })).rejects.toMatchObject({ code: 'already_retried' });
  await stage.settle();
  expect(stage.agent.runs()).toHaveLength(2);
});

it('records a result that comes after a forced cancel, and writes nothing for it', async () => {
  const { stage, issue, run, path } = await started();
  run.ignoreStop = true;
  expect((await world.api.cancelRun({ path, body: { force: true } })).run.status).toBe('canceled');
  await eventually(() => expect(run.stopRequested).toBe(true));
  run.complete('Finished after all.');
  await stage.runLike({ status: 'canceled', lateStatus: 'completed', summary: 'Finished after all.' });
  await stage.settle();
  expect(issue).toMatchObject({ labels: ['go'], comments: [] });
});

it('leaves a run queued, with the reason, while Hermes turns it away', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelAdded('go') });
  const refusal = world.hermes.faults.add({ method: 'POST', path: '/v1/runs', status: 503, times: Infinity });
  stage.repo.openIssue({ title: 'Later', labels: ['go'] });
  await stage.runLike({ status: 'queued', startedAt: null, statusReason: expect.stringContaining('503') });
  refusal.remove();
  await stage.runLike({ status: 'running', statusReason: null });
});

it('fails a run that a gateway restart cut off, and frees the agent', async () => {
  const { stage, issue } = await started();
  await stage.runLike({ status: 'running' });
  world.hermes.restart();
  await hasLabels(issue, ['go', 'parallax:failed']);
  stage.repo.openIssue({ title: 'Next', labels: ['go'] });
  await stage.runLike({ status: 'running' }, 2);
});

it('shows an approval and passes the answer on', async () => {
  const { stage, run, path } = await started();
  const answer = run.requestApproval({ command: 'rm -rf build' });
  await stage.runLike({ status: 'awaiting_approval', approvalDetail: { command: 'rm -rf build' } });
  await world.api.answerApproval({ path, body: { choice: 'once' } });
  expect(await answer).toBe('once');
  await stage.runLike({ status: 'running', approvalDetail: null });
  await expect(world.api.answerApproval({ path, body: { choice: 'once' } })).rejects.toMatchObject({ status: 409 });
});

it('takes NUL bytes, emoji, half a surrogate and a 70,000-character answer', async () => {
  const title = 'Nul \0 emoji 🎁 half \ud83c {{project.id}} $&';
  const { stage, issue, run } = await started(
    { prompt: '{{ticket.title}}|{{ticket.body}}' },
    { title, body: 'b\0'.repeat(30_000) },
  );
  expect(run.prompt).toMatch(/^Nul \uFFFD emoji 🎁 half \uFFFD \{\{project\.id\}\} \$&\|(b\uFFFD){30000}\n/);
  run.say('progress \0 🎁');
  run.complete(`PARALLAX_SUMMARY: \0 ${'🎁'.repeat(35_000)}`);

  await hasLabels(issue, ['go', 'reviewed', 'parallax:done']);
  const [{ body }] = issue.comments;
  expect(body.length).toBeLessThanOrEqual(65_536);
  expect(body).toMatch(/\uFFFD (🎁){29000,}…\n+---\n/u);
  await stage.runLike({ status: 'completed', effectError: null });
});

it('masks known secrets in the transcript, the answer, the comment and the log', async () => {
  const { issue, run, path } = await started();
  const secrets = [world.github.maintainer.token, HERMES_KEY, world.product.adminKey];
  run.useTool('terminal', `echo ${secrets.join(' ')}`);
  run.complete(`PARALLAX_SUMMARY: I found ${secrets.join(' ')}`);
  await hasLabels(issue, ['go', 'reviewed', 'parallax:done']);

  expect(issue.comments[0].body).toContain('I found [secret] [secret] [secret]');
  expect(await transcript(path)).toContain('echo [secret] [secret] [secret]');
  const rest = JSON.stringify([await world.api.getRun({ path }), await world.api.listEvents(), world.product.log]);
  for (const secret of secrets) expect(rest).not.toContain(secret);
});

it('keeps the start and end of a huge transcript, and says what it cut', async () => {
  await world.api.createRun({ body: { agentProfile: 'flood', prompt: 'Go' } });
  const { id } = await eventually(async () => {
    const { runs } = await world.api.listRuns({ query: { agentProfile: 'flood', status: 'completed' } });
    expect(runs).toHaveLength(1);
    return runs[0];
  });
  let text = '';
  for (let cursor; cursor !== null;) {
    const page = await world.api.listRunEvents({ path: { id }, query: { cursor, limit: 100 } });
    text += page.events.map(({ message }) => message).join('');
    cursor = page.nextCursor;
  }
  expect(text.length).toBeGreaterThan(9 * 2 ** 20);
  expect(text.length).toBeLessThan(10.5 * 2 ** 20);
  expect(text.replace(/[x\n]/g, '')).toMatch(/first.*cut.*last/);
});

it('gives no run to a poll whose key was revoked while it waited', async () => {
  const { api, product } = world;
  const runnerId = `rnr_${'1'.repeat(20)}`;
  const clientOf = ({ key }) => createParallax({ baseUrl: product.url, apiKey: key });
  const newKey = () => api.createKey({ body: { scope: 'runner', name: 'remote' } });
  const [revoked, valid] = [await newKey(), await newKey()];
  const agents = [{ profile: 'remote', executor: 'command', concurrency: 1, enabled: true }];
  await clientOf(revoked).runnerHello({ body: { runnerId, name: 'remote', agents, holding: [] } });

  // The poll is held between the look-up of its key and its look for work.
  const feed = product.get(WorkFeed);
  const next = feed.next.bind(feed);
  const [admitted, runMade] = [latch(), latch()];
  const spy = vi.spyOn(feed, 'next').mockImplementation(async (caller, ...rest) => {
    if (caller.keyId === revoked.id) await (admitted.open(), runMade.opened);
    return next(caller, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  const poll = (key) => clientOf(key).runnerPoll({ body: { runnerId, holding: [], waitSeconds: 0 } });
  const waiting = poll(revoked);
  await admitted.opened;
  await api.revokeKey({ path: { id: revoked.id } });
  await api.createRun({ body: { agentProfile: 'remote', prompt: 'Go' } });
  await eventually(async () =>
    expect((await api.listRuns({ query: { agentProfile: 'remote' } })).runs).toHaveLength(1),
  );
  runMade.open();

  expect(await waiting).toEqual({ assignments: [], controls: [] });
  expect((await poll(valid)).assignments).toHaveLength(1);
});
