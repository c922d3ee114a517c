import { eventually } from '../support/eventually.js';
import { hasLabels, labelAdded, labelled, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 12 });
const OUTSIDER = 'outsider';
const HELD = { execution: { requireApproval: true } };
const finishAtOnce = () => (world.hermes.behaviour = (run) => run.complete('Done.'));
const prompts = ({ agent }) => agent.runs().map(({ prompt }) => prompt.split('\n')[0]);
const refOf = (stage, issue) => `acme/${stage.id}#${issue.number}`;
const dropHeld = (stage) => world.api.dropRequests({ body: { status: 'held', projectId: stage.id } });
const runRoute = ({ id }, ref) => world.api.runRoute({ path: { id }, body: { ref } });

beforeAll(() => world.github.addUser(OUTSIDER, { role: 'read' }));

describe("a person's drop", () => {
  it('outlasts edits, saves and the backlog, and ends when a trusted person puts the label on again', async () => {
    const stage = await world.stage();
    const route = await stage.route({ match: labelled('go'), ...HELD });
    const ours = stage.repo.openIssue({ title: 'Ours', labels: ['go'] });
    const theirs = stage.repo.openIssue({ title: 'Theirs', labels: ['go'], by: OUTSIDER });
    for (const { id } of await stage.queueLike([{}, {}])) await world.api.dropRequest({ path: { id } });

    ours.edit({ body: 'Edited' });
    theirs.edit({ body: 'Edited' }, OUTSIDER);
    theirs.addLabel('unrelated');
    await world.api.saveRoute({ body: { ...route, match: { labels: { any: ['go', 'also'] } } } });
    await world.api.deleteProject({ path: { id: stage.id } });
    await stage.save();
    await stage.settle();
    expect(await stage.queue()).toEqual([]);
    const { items } = await world.api.explain({ query: { ref: refOf(stage, ours) } });
    expect(items[0].routes[0].obstacles).toMatchObject([{ code: 'dropped' }]);

    for (const issue of [ours, theirs]) issue.removeLabel('go');
    await stage.settle();
    for (const issue of [ours, theirs]) issue.addLabel('go');
    await stage.queueLike(Array(2).fill({ heldFor: 'approval' }));
  });

  it("is ended by a trusted person's next comment or change, and not by a stranger's", async () => {
    const stage = await world.stage();
    await stage.route({ type: 'comment', match: { command: '/fix' }, ...HELD });
    await stage.route({ match: labelled('go'), guard: { refire: 'per-change' }, ...HELD });
    const issue = stage.repo.openIssue({ title: 'Theirs', by: OUTSIDER });
    await stage.settle();
    issue.addLabel('go');
    issue.comment('/fix', OUTSIDER);
    await stage.queueLike([{}, {}]);
    expect(await dropHeld(stage)).toEqual({ dropped: 2 });

    issue.comment('/fix now', OUTSIDER);
    issue.edit({ title: 'Still theirs' }, OUTSIDER);
    await stage.settle();
    expect(await stage.queue()).toEqual([]);

    issue.comment('/fix');
    issue.addLabel('more');
    await stage.queueLike(Array(2).fill({ heldFor: 'approval' }));
  });
});

describe('a route that a person asks for', () => {
  it("runs again although the marker is another route's and its label is gone", async () => {
    const stage = await world.stage();
    const outcome = { labels: { add: ['assess'], remove: ['triage'] } };
    const triage = await stage.route({ match: labelAdded('triage'), prompt: 'Triage', outcome });
    await stage.route({ match: labelAdded('assess'), prompt: 'Assess' });
    const issue = stage.repo.openIssue({ title: 'Twice', labels: ['triage'] });
    const ref = refOf(stage, issue);
    const first = await stage.agent.run();
    await expect(runRoute(triage, ref)).rejects.toMatchObject({ status: 409, code: 'already_running' });
    finishAtOnce();
    first.complete('Done.');
    await stage.runLike({ status: 'completed' }, 2);
    await hasLabels(issue, ['assess', 'parallax:done']);

    await world.api.pause({ body: { routeId: triage.id } });
    expect(await runRoute(triage, ref)).toEqual(await runRoute(triage, ref));
    await world.api.resume({ body: { routeId: triage.id } });
    await stage.runLike({ status: 'completed', routeId: triage.id }, 3);
    await stage.settle();
    expect(prompts(stage)).toEqual(['Triage', 'Assess', 'Triage']);

    await expect(runRoute(triage, `acme/${stage.id}#99`)).rejects.toMatchObject({ status: 404 });
    await world.api.saveRoute({ body: { ...triage, enabled: false } });
    await expect(runRoute(triage, ref)).rejects.toMatchObject({ status: 409, code: 'route_unavailable' });
  });

  it("repeats a comment's words, and shows the agent only the stranger's text that was vouched for", async () => {
    const stage = await world.stage();
    finishAtOnce();
    const route = await stage.route({
      type: 'comment',
      match: { command: '/fix' },
      prompt: '{{comment.args}}|{{ticket.body}}',
    });
    const issue = stage.repo.openIssue({ title: 'Theirs', body: 'Harmless', by: OUTSIDER });
    await stage.settle();
    await expect(runRoute(route, refOf(stage, issue))).rejects.toMatchObject({ code: 'never_triggered' });
    issue.comment('/fix the cart');
    await stage.runLike({ status: 'completed' });
    issue.edit({ body: 'Harmful' }, OUTSIDER);
    await stage.settle();

    await runRoute(route, refOf(stage, issue));
    await eventually(() => expect(prompts(stage)).toEqual(Array(2).fill('the cart|Harmless')));
  });

  it('runs for a label that came before the route did, as explain advises, and under a marker of unknown origin', async () => {
    const stage = await world.stage();
    finishAtOnce();
    const issue = stage.repo.openIssue({ title: 'Early', labels: ['go'] });
    await stage.settle();
    const route = await stage.route({ match: labelAdded('go') });
    const { items } = await world.api.explain({ query: { ref: refOf(stage, issue) } });
    expect(items[0].routes[0].obstacles).toMatchObject([{ code: 'too-early' }]);

    issue.addLabel('parallax:in-progress');
    await stage.settle();
    const asked = await world.product.cli('routes', 'run', route.id, refOf(stage, issue), '--wait');
    expect(asked).toMatchObject({ code: 0, stdout: 'Done.\n' });
    await hasLabels(issue, ['go', 'parallax:done']);
  });
});
