import { eventually } from '../support/eventually.js';
import { aRoute, labelled, useWorld } from '../support/world.js';
import { agentStep, Workflows } from '../workflows/workflow-driver.js';

const world = useWorld({ idleAgents: 12 });

const IN_FOUR_HOURS = Math.floor(Date.now() / 1000) + 4 * 3600;
const UNTIL = new Date(IN_FOUR_HOURS * 1000).toISOString();
const LIMIT = `Error code: 429 - {'error': {'type': 'usage_limit_reached', 'resets_at': ${IN_FOUR_HOURS}}}`;

const shown = async ({ profile }) => (await world.api.listAgents()).agents.find((agent) => agent.profile === profile);
const resume = ({ profile }) => world.api.resume({ body: { agentProfile: profile } });
const ask = ({ profile }) => world.api.createRun({ body: { agentProfile: profile, prompt: 'Work' } });
const runsOf = async ({ profile }) => (await world.api.listRuns({ query: { agentProfile: profile } })).runs;
const runsLike = (agent, shapes) =>
  eventually(async () => {
    const runs = await runsOf(agent);
    expect(runs).toMatchObject(shapes);
    return runs;
  });
const WAITING = { status: 'queued', error: null, statusReason: expect.stringContaining(`rests until ${UNTIL}`) };

describe('a usage limit', () => {
  it('ends by itself for a card, a workflow step, a message, a schedule and a manual run, none of which fails', async () => {
    const agents = [world.agent(), world.agent(), world.agent(), world.agent(), world.agent()];
    const [forCard, forStep, forMessage, forSchedule, forRun] = agents;
    const flows = new Workflows(world.api);
    const { card } = await world.api.createCard({ body: { title: 'Card', assignee: { agent: forCard.profile } } });
    const flow = await flows.run({ steps: [agentStep('work', forStep)] });
    const values = { PROJECT_ID: 'board', AGENT_PROFILE: forMessage.profile };
    const template = await world.api.fillRouteTemplate({ path: { id: 'channel-mention' }, body: { values } });
    const { route } = await world.api.saveRoute({ body: template.route });
    const channel = { name: forMessage.profile };
    await world.api.sendMessage({ path: channel, body: { body: 'Hello' } });
    const trigger = { type: 'schedule', projectId: 'ops', everyMinutes: 600 };
    const scheduled = await world.api.saveRoute({
      body: aRoute('ops', forSchedule.profile, { id: 'limited', trigger }),
    });
    await ask(forRun);
    for (const agent of agents) (await agent.run()).fail("You've hit your usage limit. Try again in 1 second.");
    for (const agent of agents) (await agent.run(2)).complete('Done.');

    for (const agent of agents) await runsLike(agent, [{ status: 'completed' }]);
    await flows.like(flow, { status: 'completed' });
    expect((await world.api.listCards()).cards.find(({ ref }) => ref === card.ref)).toMatchObject({ column: 'review' });
    await eventually(async () =>
      expect((await world.api.listMessages({ path: channel })).messages).toMatchObject([
        { body: 'Hello' },
        { body: 'Done.' },
      ]),
    );
    for (const { id } of [route, scheduled.route]) await world.api.deleteRoute({ path: { id } });
  });

  it('backs off when no time is given, yields to a pause, and outlasts a cancel of the run', async () => {
    const agent = world.agent();
    const { card } = await world.api.createCard({ body: { title: 'Card', assignee: { agent: agent.profile } } });
    (await agent.run()).fail('Usage limit reached. It will reset in 1 second.');
    const second = await agent.run(2);
    second.fail('The usage limit has been reached');
    await eventually(async () =>
      expect((Date.parse((await shown(agent)).rest.until) - Date.now()) / 1000).toBeCloseTo(1800, -2),
    );
    expect((await world.api.listCards()).cards.find(({ ref }) => ref === card.ref)).toMatchObject({
      activity: 'waiting',
      reason: expect.stringContaining('rests until'),
    });
    const [{ id }] = await runsOf(agent);
    await world.api.cancelRun({ path: { id } });
    await runsLike(agent, [{ status: 'canceled' }]);
    expect((await shown(agent)).status).toBe('resting');

    const paused = world.agent();
    await ask(paused);
    const run = await paused.run();
    await world.api.pause({ body: { agentProfile: paused.profile } });
    run.fail('Usage limit reached. It will reset in 1 second.');
    await runsLike(paused, [{ status: 'queued', statusReason: expect.stringContaining('paused the agent') }]);
    await resume(paused);
    (await paused.run(2)).complete('Done.');
    await runsLike(paused, [{ status: 'completed' }]);
    await resume(agent);
  });

  it('does not go on with a ticket that was closed during the wait', async () => {
    const stage = await world.stage();
    await stage.route({ match: labelled('go') });
    const issue = stage.repo.openIssue({ title: 'Stale', labels: ['go'] });
    (await stage.agent.run()).fail(LIMIT);
    await stage.runLike(WAITING);
    issue.close();
    await stage.runLike({ status: 'canceled' });
    expect(stage.agent.runs()).toHaveLength(1);
    await resume(stage.agent);
  });
});
