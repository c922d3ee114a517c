// Counts what one webhook's run sends to the database over our pool, with BEGIN and COMMIT. These are left out:
// - BullMQ's statements, which have a pool of their own, and are not sent at all with Redis.
// - What a timer causes whatever the number of runs: sweeps, health checks, heartbeats, a runner's and a key's last use,
//   the renewal of a slow write's lease, and the check of an item whose request has waited.
// - The filling of caches, which an earlier run has done. They are emptied by a change of settings, or after ten minutes.
// - Reports of the transcript, whose number is up to the agent.
import { AsyncLocalStorage } from 'node:async_hooks';
import { DiscoveryService, HttpAdapterHost } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { Runners } from '#domain/fleet';
import { Project } from '#domain/projects';
import { GoneItems } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { Publisher } from '#platform/events';
import { Pipeline, Step } from '#platform/queue';
import { createParallax } from '#sdk';
import { EffectLeases } from '../../libs/pipeline/outcomes/src/effect-leases.js';
import { eventually } from '../support/eventually.js';
import { COMMENT, hasLabels, labelled, latch, useWorld } from '../support/world.js';

const MOST_UNTIL_THE_RUNNER_HAS_IT = 22;
const MOST_IN_ALL = 70;

// A sweep could add a job at any moment, so this product never sweeps. The test starts each round of publishing.
beforeAll(() => {
  vi.spyOn(Pipeline.prototype, 'sweep').mockResolvedValue();
  vi.spyOn(Publisher.prototype, 'publishSoon').mockReturnValue();
});
afterAll(() => vi.restoreAllMocks());
const world = useWorld({ idleAgents: 2 });

/** Holds what the current call's statements are counted for, if they are. */
const cause = new AsyncLocalStorage();

/** `causeOf` gets the arguments of each call. */
function countCalls(object, method, causeOf) {
  const original = object[method];
  vi.spyOn(object, method).mockImplementation(function (...args) {
    return cause.run(causeOf(...args), () => original.apply(this, args));
  });
}

/** Returns the list to which each statement is added from now on. */
function recordStatements(product, runnerKey) {
  const sent = [];
  const record = (target) => {
    const query = target.query.bind(target);
    target.query = (text, values, callback) => {
      // Only the pool passes a callback, for a statement that it was given and that has been recorded.
      const isCounted = cause.getStore() && !callback && !text.includes('SET last_used_at');
      if (isCounted) sent.push({ cause: cause.getStore(), text: text.replace(/\s+/g, ' ').trim().slice(0, 100) });
      return query(text, values, callback);
    };
  };
  const pool = product.get(DataSource).driver.master;
  const clients = new WeakSet();
  record(pool);
  pool.on('acquire', (client) => {
    if (!clients.has(client)) record(client);
    clients.add(client);
  });

  countCalls(product.get(HttpAdapterHost).httpAdapter.getHttpServer(), 'emit', (_event, request) => {
    if (request?.url?.startsWith('/webhooks/')) return 'webhook';
    return request?.headers?.authorization?.endsWith(runnerKey) ? 'runner' : undefined;
  });
  for (const { instance } of product.get(DiscoveryService).getProviders())
    if (instance instanceof Step) countCalls(instance, 'handle', () => instance.worker.name);

  countCalls(product.get(Runners), 'markSeen', () => undefined);
  countCalls(product.get(EffectLeases), 'renew', () => undefined);
  // On a slow machine a request waits long enough for its item to be checked, and its turn then begins again.
  countCalls(product.get(GoneItems), 'check', () => {
    sent.splice(0, Infinity, ...sent.filter(({ cause }) => cause !== 'agent-lock'));
  });
  return sent;
}

it("takes a bounded number of statements from a label's webhook to the run's comment and marker", async () => {
  const { product } = world;
  const stage = await world.stage();
  // The test is the runner, since a real one divides its reports by time.
  const { key } = await world.api.createKey({ body: { scope: 'runner', name: 'counted' } });
  const runner = createParallax({ baseUrl: product.url, apiKey: key });
  const runnerId = `rnr_${'0'.repeat(20)}`;
  const agent = { profile: 'counted', executor: 'command', concurrency: 1, enabled: true };
  await runner.runnerHello({ body: { runnerId, name: 'counted', agents: [agent], holding: [] } });
  await stage.route({ agent, match: labelled('go'), outcome: COMMENT });
  const sent = recordStatements(product, key);
  const poll = (holding) => runner.runnerPoll({ body: { runnerId, holding, waitSeconds: 0 } });
  const publish = () => cause.run('publishing', () => product.get(Publisher).publishAll());
  const settle = async () => {
    await stage.hook.settled();
    await product.drain();
    await stage.hook.settled();
    await product.drain();
  };

  async function countRun() {
    const issue = stage.repo.openIssue({ title: 'Work' });
    await settle();
    sent.length = 0;
    issue.addLabel('go');
    await hasLabels(issue, ['go', 'parallax:in-progress']);
    await settle();
    const [{ runId }] = (await poll([])).assignments;
    // A runner's poll is waiting before the trigger comes, so its key has been looked up. That of the next poll counts.
    const [keyLookUp] = sent.splice(
      sent.findIndex(({ cause }) => cause === 'runner'),
      1,
    );
    expect(keyLookUp.text).toContain('key_id');
    // The agent waits neither for the marker nor for its echo, which is the second webhook.
    const read = sent.findIndex(({ cause }) => cause === 'collect');
    const untilTheRunnerHasIt = sent.filter(
      ({ cause }, index) => index < read || !['outcome', 'webhook'].includes(cause),
    );

    await poll([{ runId, controlsSeen: 0 }]);
    const report = (body) => runner.runnerReport({ path: { id: runId }, body: { runnerId, ...body } });
    await report({ progress: { status: 'running' } });
    await publish();
    // The writes wait for the read at the run's end, which would be repeated if they overlapped.
    const tracker = latch();
    world.github.faults.add({ method: 'POST', path: '/comments', holdRequest: tracker.opened });
    await report({ result: { status: 'completed', output: 'Done.', endedAt: new Date().toISOString() } });
    await eventually(async () => expect(await product.sql`SELECT key FROM item_reads`).toEqual([]));
    tracker.open();
    await hasLabels(issue, ['go', 'parallax:done']);
    await settle();
    await publish();
    expect(issue.comments).toHaveLength(1);
    return untilTheRunnerHasIt;
  }

  await countRun();
  const untilTheRunnerHasIt = await countRun();

  const listed = (statements) => statements.map(({ cause, text }) => `\n${cause}: ${text}`).join('');
  const causes = ['agent-lock', 'collect', 'outcome', 'publishing', 'runner', 'webhook'];
  expect([...new Set(sent.map(({ cause }) => cause))].sort()).toEqual(causes);
  expect(untilTheRunnerHasIt.length, listed(untilTheRunnerHasIt)).toBeLessThanOrEqual(MOST_UNTIL_THE_RUNNER_HAS_IT);
  expect(sent.length, listed(sent)).toBeLessThanOrEqual(MOST_IN_ALL);
});

describe('a write that a transaction holds back', () => {
  let db, id;
  beforeAll(async () => {
    db = world.product.get(Database);
    ({ id } = await world.stage());
  });
  const setError = (text) => db.write`UPDATE projects SET last_error = ${text} WHERE id = ${id}`;
  const storedError = async () => (await db.one`SELECT last_error FROM projects WHERE id = ${id}`).lastError;

  it('is seen by a later query, by TypeORM and after the commit', async () => {
    await db.transaction(async () => {
      await setError('first');
      expect(await storedError()).toBe('first');
      await setError('second');
      expect(await db.repository(Project).findOneBy({ id })).toMatchObject({ lastError: 'second' });
      await setError('third');
      await setError('last');
    });
    expect(await storedError()).toBe('last');
  });

  it.each(['transaction', 'dryRun'])('fails its %s if it is refused', async (method) => {
    const refused = db[method](() => db.write`UPDATE projects SET provider = NULL WHERE id = ${id}`);
    await expect(refused).rejects.toMatchObject({ code: '23502' });
  });
});
