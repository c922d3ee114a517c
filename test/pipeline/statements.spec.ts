// Counts our own SQL statements for one webhook's run. BullMQ's are left out, as are BEGIN, COMMIT and key look-ups.
import { AsyncLocalStorage } from 'node:async_hooks';
import { DiscoveryService } from '@nestjs/core';
import { Runners } from '#domain/fleet';
import { Credentials } from '#domain/projects';
import { GoneItems } from '#pipeline/agent-lock';
import { AgentAccounts } from '#pipeline/collectors';
import { Database } from '#platform/database';
import { Publisher } from '#platform/events';
import { Pipeline, Step } from '#platform/queue';
import { CredentialClient } from '../../libs/domain/projects/src/credential-client.js';
import { Reports } from '../../libs/domain/runs/src/protocol/reports.js';
import { WorkFeed } from '../../libs/domain/runs/src/protocol/work-feed.js';
import { Webhooks } from '../../libs/pipeline/collectors/src/webhooks/webhooks.js';
import { EffectLeases } from '../../libs/pipeline/outcomes/src/effect-leases.js';
import { eventually } from '../support/eventually.js';
import { COMMENT, hasLabels, labelled, latch, useWorld } from '../support/world.js';

const MOST_UNTIL_THE_RUNNER_HAS_IT = 28;
const MOST_IN_ALL = 78;

// A sweep could add a job at any moment, so this product never sweeps.
beforeAll(() => void vi.spyOn(Pipeline.prototype, 'sweep').mockResolvedValue());
afterAll(() => vi.restoreAllMocks());
const world = useWorld({ idleAgents: 1 });

/** Holds the name under which the current call's statements are counted, if they are. */
const stageName = new AsyncLocalStorage();

function countAs(name, object, method, onCall = () => {}) {
  const original = object[method];
  vi.spyOn(object, method).mockImplementation(function (...args) {
    onCall();
    return stageName.run(name, () => original.apply(this, args));
  });
}

/** Returns the number of statements so far, by stage. Whatever depends on how much time has passed is left out. */
function startCounting(product) {
  const counts = {};
  const db = product.get(Database);
  const query = db.sql.bind(db);
  vi.spyOn(db, 'sql').mockImplementation((...args) => {
    const name = stageName.getStore();
    if (name) counts[name] = (counts[name] ?? 0) + 1;
    return query(...args);
  });
  countAs('webhook', product.get(Webhooks), 'receive');
  for (const { instance } of product.get(DiscoveryService).getProviders())
    if (instance instanceof Step) countAs(instance.worker.name, instance, 'handle');

  // These query only when a cache has expired or a timer has fired.
  countAs(undefined, product.get(Credentials), 'maskerFor');
  countAs(undefined, product.get(AgentAccounts), 'loginOf');
  countAs(undefined, CredentialClient.prototype, 'awaitTurn');
  countAs(undefined, product.get(EffectLeases), 'renew');
  vi.spyOn(product.get(Publisher), 'publishSoon').mockReturnValue();
  // On a slow machine a request waits long enough for its item to be checked, and its turn then begins again.
  countAs(undefined, product.get(GoneItems), 'check', () => (counts['agent-lock'] = 0));
  return counts;
}

const sumOf = (counts) => counts.reduce((sum, count) => sum + count);

it("takes a bounded number of statements from a label's webhook to the run's comment and marker", async () => {
  const { product } = world;
  const stage = await world.stage();
  const [{ orgId }] = await product.sql`SELECT org_id FROM projects WHERE id = ${stage.id}`;
  // The test is the runner, since a real one divides its reports by time.
  const runnerId = `rnr_${'0'.repeat(20)}`;
  const agent = { profile: 'counted', executor: 'command', concurrency: 1, enabled: true };
  await product.get(Runners).greet(orgId, { runnerId, name: 'counted', agents: [agent] });
  const asRunner = (provider, method, ...args) =>
    stageName.run('runner', () => product.get(provider)[method](orgId, ...args));
  const poll = (holding) =>
    asRunner(WorkFeed, 'next', { runnerId, holding, waitSeconds: 0 }, new AbortController().signal);
  const settle = async () => {
    await stage.hook.settled();
    await product.drain();
    await stage.hook.settled();
    await product.drain();
  };
  await stage.route({ agent, match: labelled('go'), outcome: COMMENT });
  const issue = stage.repo.openIssue({ title: 'Work' });
  await settle();

  const counts = startCounting(product);
  issue.addLabel('go');
  await hasLabels(issue, ['go', 'parallax:in-progress']);
  await settle();
  const [{ runId }] = (await poll([])).assignments;
  // Half of the webhooks' statements were for the echo of the marker.
  const untilTheRunnerHasIt = sumOf([counts.webhook / 2, counts.collect, counts['agent-lock'], counts.runner]);

  await poll([{ runId, controlsSeen: 0 }]);
  await asRunner(Reports, 'take', runId, { runnerId, progress: { status: 'running' } });
  // The writes wait for the read at the run's end, which would be repeated if they overlapped.
  const tracker = latch();
  world.github.faults.add({ method: 'POST', path: '/comments', holdRequest: tracker.opened });
  const result = { status: 'completed', output: 'Done.', endedAt: new Date().toISOString() };
  await asRunner(Reports, 'take', runId, { runnerId, result });
  await eventually(async () => expect(await product.sql`SELECT key FROM item_reads`).toEqual([]));
  tracker.open();
  await hasLabels(issue, ['go', 'parallax:done']);
  await settle();

  expect(issue.comments).toHaveLength(1);
  expect(Object.keys(counts).sort()).toEqual(['agent-lock', 'collect', 'outcome', 'runner', 'webhook']);
  expect(untilTheRunnerHasIt).toBeLessThanOrEqual(MOST_UNTIL_THE_RUNNER_HAS_IT);
  expect(sumOf(Object.values(counts))).toBeLessThanOrEqual(MOST_IN_ALL);
});
