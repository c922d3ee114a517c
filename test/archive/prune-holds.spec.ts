import { join } from 'node:path';
import { Database } from '#platform/database';
import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';
import { itWithClock } from '../support/in-process.js';
import { COMMENT, hasLabels, labelled, useWorld } from '../support/world.js';
import { agentStep, gateStep, noteStep, Workflows } from '../workflows/workflow-driver.js';

const world = useWorld({ idleAgents: 13 });

/** The agent's nth run, once Parallax has seen it end. */
async function ended(agent, nth, end = (run) => run.complete('Done.')) {
  const run = await agent.run(nth);
  await end(run);
  return eventually(async () => {
    const [latest] = (await world.api.listRuns({ query: { agentProfile: agent.profile } })).runs;
    expect(latest).toMatchObject({ hermesRunId: run.id, endedAt: expect.any(String) });
    return latest;
  });
}

async function oneOff(agent, nth, end = undefined) {
  await world.api.createRun({ body: { agentProfile: agent.profile, prompt: `Task ${nth}` } });
  return ended(agent, nth, end);
}

/** The new run takes over the claim and the marker, either of which would keep the last one. */
async function runAgain(stage, issue) {
  await stage.settle();
  issue.removeLabel('parallax:done');
}

const transcriptOf = async (id) =>
  (await world.api.listRunEvents({ path: { id } })).events.map(({ message }) => message);

/** Gives the agent's first run a transcript. */
async function useTool(agent) {
  (await agent.run()).useTool('grep', 'lock');
  const [{ id }] = (await world.api.listRuns({ query: { agentProfile: agent.profile } })).runs;
  await eventually(async () => expect(await transcriptOf(id)).toContain('lock'));
  return id;
}

const afterRunsOf = ({ profile }) => ({ type: 'event', event: 'run.completed', actor: profile });

/** Each leaves something unfinished, and resolves to the function that finishes it after the prune. */
const UNFINISHED = {
  async 'an open question'() {
    const agent = world.agent();
    const { id } = await oneOff(agent, 1, (run) => run.complete('PARALLAX_QUESTION: Red or blue?'));
    return async () => {
      await world.api.replyToQuestion({ path: { id }, body: { answer: 'Blue.' } });
      await ended(agent, 2);
      expect(agent.runs()[1].prompt).toMatch(/Red or blue\?[^]*Blue\.[^]*Task 1/);
    };
  },

  async 'a failed write'() {
    const stage = await world.stage();
    await stage.route({ match: labelled('go'), outcome: COMMENT });
    const issue = stage.repo.openIssue({ title: 'Locked for a while', labels: ['go'] });
    const id = await useTool(stage.agent);
    world.github.faults.add({ method: 'POST', path: '/comments', status: 403 });
    await ended(stage.agent, 1, (run) => run.complete('PARALLAX_SUMMARY: Refused at first.'));
    await stage.runLike({ effectError: expect.any(String) });
    await runAgain(stage, issue);
    await ended(stage.agent, 2);
    await stage.settle();
    return async () => {
      expect(await transcriptOf(id)).toContain('lock');
      await world.api.retryEffects({ path: { id } });
      await eventually(() => expect(issue.comments.at(-1).body).toContain('Refused at first.'));
    };
  },

  async "an item's session"() {
    const [stage, other] = [await world.stage(), world.agent()];
    const talk = { match: labelled('go'), execution: { session: 'item' } };
    const { id } = await stage.route(talk);
    const issue = stage.repo.openIssue({ title: 'A conversation', labels: ['go'] });
    await ended(stage.agent, 1);
    await stage.route({ ...talk, id, agent: other });
    await runAgain(stage, issue);
    await ended(other, 1);
    await stage.settle();
    return async () => {
      await stage.route({ ...talk, id });
      await runAgain(stage, issue);
      await ended(stage.agent, 2);
      const [first, second] = stage.agent.runs();
      expect(second.sessionId).toBe(first.sessionId);
    };
  },

  async "a stranger's held request"() {
    const stage = await world.stage();
    await stage.route({ match: labelled('bug') });
    const by = world.github.addUser('passer-by', { role: 'read' }).login;
    const issue = stage.repo.openIssue({ title: 'From a template', labels: ['bug'], by });
    const [{ id }] = await stage.queueLike([{ status: 'held' }]);
    issue.addLabel('unrelated');
    await stage.settle();
    const eventIds = async () => (await stage.events()).map((event) => event.id);
    const before = await eventIds();
    return async () => {
      expect(await eventIds()).toEqual(before);
      await world.api.releaseRequest({ path: { id } });
      await ended(stage.agent, 1);
      await hasLabels(issue, ['bug', 'unrelated', 'parallax:done']);
    };
  },

  async 'a workflow at a gate'(flows) {
    const agent = world.agent();
    const last = agentStep('build', agent, { prompt: 'Do {{steps.plan.summary}}' });
    const id = await flows.run({ id: 'gated', steps: [agentStep('plan', agent), gateStep('ok'), last] });
    const planId = await useTool(agent);
    await ended(agent, 1, (run) => run.complete('PARALLAX_SUMMARY: the plan'));
    const gate = await flows.gate(id);
    return async () => {
      expect(await transcriptOf(planId)).toContain('lock');
      await world.api.approveGate({ path: { id: gate.id }, body: {} });
      await ended(agent, 2);
      expect(agent.runs()[1].prompt).toMatch(/^Do the plan/);
      await flows.like(id, { status: 'completed' });
    };
  },

  async 'a stuck run, older than the event that a workflow fired for'(flows) {
    const agent = world.agent();
    const { key } = await world.api.createKey({ body: { scope: 'agent', agentProfile: agent.profile } });
    const stuck = await oneOff(agent, 1, async (run) => {
      await createParallax({ baseUrl: world.product.url, apiKey: key }).agentSayStuck({ body: { reason: 'No key.' } });
      run.complete('I gave up.');
    });
    await oneOff(agent, 2);
    const workflow = { id: 'fired', trigger: afterRunsOf(agent), steps: [noteStep('seen', 'Seen {{trigger.runId}}')] };
    await flows.save(workflow);
    await flows.runsLike('fired', [{ status: 'completed' }]);
    await flows.save({ ...workflow, enabled: false });
    return async () => {
      expect((await world.api.listRuns({ query: { stuck: 'true' } })).runs).toMatchObject([{ id: stuck.id }]);
      await flows.save(workflow);
      // Its start comes after any for an older event.
      const { id } = await oneOff(agent, 3);
      await eventually(async () => {
        const [latest] = await flows.runsOf('fired');
        expect(JSON.stringify(await flows.like(latest.id, {}))).toContain(`Seen ${id}`);
      });
      expect(await flows.runsOf('fired')).toHaveLength(2);
    };
  },

  // Last, since it keeps every later event.
  async "the events of a workflow's pause"(flows) {
    const agent = world.agent();
    await flows.save({ id: 'paused', trigger: afterRunsOf(agent), steps: [noteStep('seen', 'Seen')] });
    await world.api.pauseWorkflow({ path: { id: 'paused' } });
    for (const nth of [1, 2]) await oneOff(agent, nth);
    // The newest event and unpublished ones stay anyway. A start for a later one shows that these are neither.
    const later = world.agent();
    await flows.save({ id: 'later', trigger: afterRunsOf(later), steps: [noteStep('seen', 'Seen')] });
    await oneOff(later, 1);
    await flows.runsLike('later', [{ status: 'completed' }]);
    return async () => {
      await world.api.resumeWorkflow({ path: { id: 'paused' } });
      await flows.runsLike('paused', [{ status: 'completed' }, { status: 'completed' }]);
    };
  },
};

itWithClock('finishes after a prune what was unfinished ten days before it', async () => {
  const { api, product } = world;
  const flows = new Workflows(api);
  const spent = await oneOff(world.agent(), 1);
  const finishers = [];
  for (const leave of Object.values(UNFINISHED)) finishers.push(await leave(flows));

  await product.advance(10 * 86_400_000);
  const file = join(product.dataDir, 'unfinished.jsonl');
  expect(await product.cli('archive', 'prune', '--before', '1d', '-o', file)).toMatchObject({ code: 0 });
  await expect(api.getRun({ path: { id: spent.id } })).rejects.toMatchObject({ status: 404 });

  // A feature that stores a run's id in JSON must also declare that in its `retention`.
  const dangling = await product.get(Database).sql`
    SELECT * FROM (
      SELECT (regexp_matches(stored, 'pxr_[0-9a-f]+', 'g'))[1] AS id, stored FROM (
        SELECT work::text FROM requests UNION ALL SELECT concat(trigger, findings) FROM runs
        UNION ALL SELECT concat(marker, authorship) FROM items) kept (stored)
    ) named WHERE id NOT IN (SELECT id FROM runs)`;
  expect(dangling).toEqual([]);

  for (const finish of finishers) await finish();
  await flows.removeAll();
});
