import { Database } from '#platform/database';
import { STUCK_BEAD_LABEL } from '#rules';
import { createParallax } from '#sdk';
import { BeadsSimulator, GUIDE_PERMISSIONS } from '#simulators';
import { eventually } from '../support/eventually.js';
import { COMMENT, labelled, useWorld } from '../support/world.js';
import { gateStep, Workflows } from '../workflows/workflow-driver.js';

const bd = await BeadsSimulator.start();
afterAll(() => bd.close());
const store = bd.addStore('tasks');
const world = useWorld({
  idleAgents: 8,
  config: { beads: [{ name: 'tasks', path: store.path, command: bd.command }] },
});

/** Waits until the needs of this kind look like `shapes`, and the count agrees. */
const needsLike = (kind, shapes) =>
  eventually(async () => {
    const { needs, counts } = await world.api.listNeeds();
    const ofKind = needs.filter((need) => need.kind === kind);
    expect(ofKind).toMatchObject(shapes);
    expect(counts.find((count) => count.kind === kind)?.total ?? 0).toBe(shapes.length);
    return ofKind;
  });

it('lists nothing in a new organization, and refuses a limit that is too large', async () => {
  const { userKey } = await world.api.createOrganization({ body: { name: 'New' } });
  const api = createParallax({ baseUrl: world.product.url, apiKey: userKey.key });
  expect(await api.listNeeds()).toEqual({ needs: [], total: 0, counts: [] });
  await expect(api.listNeeds({ query: { limit: 201 } })).rejects.toMatchObject({ status: 400 });
});

it('lists a question until it is answered, and a stuck run until it is dismissed', async () => {
  const agent = world.agent();
  await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Tidy up' } });
  const run = await agent.run();
  const answer = run.requestApproval({ command: 'rm -rf build' });
  const asking = { title: 'Tidy up', run: { approvalDetail: { command: 'rm -rf build' } } };
  const [question] = await needsLike('question', [asking]);
  const path = { id: question.run.id };
  await world.api.answerApproval({ path, body: { choice: 'deny' } });
  expect((await world.api.listNeeds()).needs.map(({ id }) => id)).not.toContain(question.id);
  await answer;

  const { key } = await world.api.createKey({ body: { scope: 'agent', agentProfile: agent.profile } });
  await createParallax({ baseUrl: world.product.url, apiKey: key }).agentSayStuck({ body: { reason: 'No key' } });
  run.complete('I gave up.');
  await needsLike('stuck_run', [
    { ...path, detail: `${agent.profile} is stuck: No key`, run: { status: 'completed' } },
  ]);
  expect((await world.product.cli('status')).stdout).toMatch(new RegExp(`STUCK RUN.*\n${path.id}.*\n.*No key`));
  await world.api.dismissStuckRun({ path });
  await needsLike('stuck_run', []);
});

it('gives the oldest of each kind, oldest first, and counts the rest', async () => {
  const flows = new Workflows(world.api);
  const openGate = async () => flows.gate(await flows.run({ steps: [gateStep('ship')] }));
  const stage = await world.stage();
  const route = await stage.route({ match: labelled('go'), execution: { requireApproval: true } });
  const titles = ['First', 'Second', 'Third'];
  const gates = [];
  for (const title of titles) {
    stage.repo.openIssue({ title, labels: ['go'] });
    await stage.queueLike(titles.slice(0, gates.length + 1).map(() => ({ status: 'held' })));
    gates.push(await openGate());
  }

  const { needs, total, counts } = await world.api.listNeeds({ query: { limit: 2 } });
  expect(needs.filter(({ kind }) => kind !== 'alert' && kind !== 'failed_write')).toMatchObject([
    { kind: 'held_request', title: 'First', request: { heldFor: 'approval' } },
    { kind: 'gate', gate: gates[0], since: gates[0].openedAt },
    { kind: 'held_request', title: 'Second' },
    { kind: 'gate', gate: gates[1] },
  ]);
  expect(counts).toEqual(expect.arrayContaining(['gate', 'held_request'].map((kind) => ({ kind, total: 3 }))));
  expect(total).toBe(counts.reduce((sum, count) => sum + count.total, 0));
  const status = JSON.parse((await world.product.cli('status', '--json')).stdout);
  expect(status).toMatchObject({ gates, queue: { held: 3 }, needsYou: { total } });

  await world.api.saveRoute({ body: { ...route, enabled: false } });
  await needsLike(
    'parked_request',
    titles.map((title) => ({ title, detail: 'Parked: its route is switched off' })),
  );
  await needsLike('held_request', []);
  for (const { id } of gates) await world.api.rejectGate({ path: { id } });
  await needsLike('gate', []);
});

it('lists a request for an agent that does not exist', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), agent: { profile: 'nobody' } });
  stage.repo.openIssue({ title: 'For nobody', labels: ['go'] });
  await needsLike('missing_agent', [{ title: 'For nobody', request: { waitingFor: 'agent-missing' } }]);
});

it('lists a project that lacks a permission, and one whose token is refused, each once', async () => {
  const { token } = world.github.addUser('dana', { permissions: { ...GUIDE_PERMISSIONS, actions: undefined } });
  const stage = await world.stage({ project: { token } });
  await stage.route({ type: 'check_failed' });
  await stage.poll();
  await needsLike('missing_permission', [{ projectId: stage.id, permissions: ['Actions: read'] }]);

  await stage.save({ token: 'ghp_revoked0123456789' });
  await needsLike('broken_project', [{ projectId: stage.id, title: `Project ${stage.id} cannot be read` }]);
  await world.product.advance(5000);
  await eventually(async () =>
    expect((await world.api.listAlerts()).alerts.map(({ type }) => type)).toContain('tracker.refused'),
  );
  expect((await world.api.listNeeds()).needs.map(({ alert }) => alert?.type)).not.toContain('tracker.refused');
});

it('lists a stuck bead until it is closed', async () => {
  const bead = store.add({ title: 'Stuck on the till', labels: [STUCK_BEAD_LABEL] });
  store.add({ title: 'Not stuck' });
  await world.api.saveProject({ body: { id: 'tasks', provider: 'beads', filters: { store: 'tasks' } } });
  await needsLike('stuck_bead', [{ id: `tasks#${bead.id}`, title: 'Stuck on the till', projectId: 'tasks' }]);
  bead.close();
  await world.api.resync();
  await needsLike('stuck_bead', []);
});

it('lists a run once however many of its writes failed, with their alert, for seven days', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), outcome: { ...COMMENT, labels: { add: ['seen'] } } });
  stage.repo.openIssue({ title: 'Refused', labels: ['go'] });
  const run = await stage.agent.run();
  await stage.settle();
  for (const path of ['/comments', '/labels']) world.github.faults.add({ method: 'POST', path, status: 403 });
  run.complete('Done.');
  const { id } = await stage.runLike({ status: 'completed' });
  await stage.settle();
  expect((await world.api.listEffects({ query: { runId: id, status: 'failed' } })).effects.length).toBeGreaterThan(1);
  await needsLike('failed_write', [{ id, title: 'Refused', effect: { status: 'failed' } }]);
  await world.product.advance(5000);
  await needsLike('alert', [{ alert: { type: 'effects.failing', subject: stage.id } }]);

  await world.product.get(Database).sql`UPDATE effects SET settled_at = now() - interval '7 days' WHERE run_id = ${id}`;
  await needsLike('failed_write', []);
});
