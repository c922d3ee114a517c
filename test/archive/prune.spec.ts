import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.js';
import { aRoute, COMMENT, hasLabels, HERMES_KEY, HOOK_SECRET, labelled, useWorld } from '../support/world.js';
import { Workflows } from '../workflows/workflow-driver.js';
import { FORGET_SEARCH, TEN_DAYS_PASS } from './aging.js';

const world = useWorld({ idleAgents: 12 });

const linesOf = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
const nameOf = ({ kind, key }) => `${kind} ${key}`;

async function stored() {
  const all = [];
  for (let cursor; cursor !== null;) {
    const page = await world.api.listRecords({ query: { cursor } });
    all.push(...page.records);
    cursor = page.nextCursor;
  }
  return all;
}

const idle = (runId) =>
  eventually(async () => expect((await world.api.getRun({ path: { id: runId } })).run.endedAt).not.toBeNull());

const latestOf = async ({ profile }) => (await world.api.listRuns({ query: { agentProfile: profile } })).runs[0].id;

async function finish(agent, nth, end) {
  const run = await agent.run(nth);
  const id = await latestOf(agent);
  run.useTool('grep', 'dingo');
  await eventually(async () => expect((await world.api.listRunEvents({ path: { id } })).events).not.toEqual([]));
  end(run);
  await idle(id);
  return id;
}

async function oneOff(end) {
  const agent = world.agent();
  await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Count the dingoes' } });
  return { agent, id: await finish(agent, 1, end) };
}

it('prunes exactly what it dumped, spares what is needed, and goes on as before', async () => {
  const { api, product } = world;
  const stage = await world.stage();
  const route = await stage.route({ match: labelled('go'), outcome: COMMENT });
  const issue = stage.repo.openIssue({ title: 'Claimed', labels: ['go'] });
  const failed = await finish(stage.agent, 1, (run) => run.fail('No'));
  await stage.settle();
  await api.retryRun({ path: { id: failed } });
  const claimed = await finish(stage.agent, 2, (run) => run.complete('A dingo was here'));
  await hasLabels(issue, ['go', 'parallax:done']);

  const worker = world.agent();
  const { card } = await api.createCard({
    body: { title: 'Keep out the dingo', column: 'todo', assignee: { agent: worker.profile } },
  });
  const cardPath = { path: { id: String(card.number) } };
  const firstRound = await finish(worker, 1, (run) => run.complete('First'));
  await api.sendCardBack({ ...cardPath, body: { body: 'A dingo got through' } });
  const lastRound = await finish(worker, 2, (run) => run.complete('Second'));

  const spent = await oneOff((run) => run.complete('Three dingoes'));
  const revived = await oneOff((run) => run.fail('Lost count'));
  await api.sendMessage({ path: { name: 'old' }, body: { body: 'An old dingo\u2028\u009b' } });
  const flows = new Workflows(api);
  await api.saveWorkflow({
    body: { id: 'signed', name: 'Signed', steps: [{ name: 'ok', type: 'gate', message: 'Go?' }] },
  });
  await api.approveGate({ path: { id: (await flows.gate(await flows.start('signed', 'x'))).id }, body: {} });

  stage.repo.openIssue({ title: 'Live', labels: ['go'] });
  const live = await stage.agent.run(3);
  stage.repo.openIssue({ title: 'Waiting', labels: ['go'] });
  await stage.queueLike([{ title: 'Waiting' }]);
  await stage.settle();

  const dingoes = async () =>
    (await api.search({ query: { q: 'dingo' } })).hits
      .map(({ kind, snippet }) => JSON.stringify([kind, snippet]))
      .sort();
  const indexedLive = await dingoes();
  const files = `
    INSERT INTO run_files SELECT id, 'f', part, org_id, '\\x00ff' FROM runs, generate_series(0, 20) part
    WHERE id IN ('${spent.id}', '${lastRound}');`;
  await product.restartAfter(FORGET_SEARCH + TEN_DAYS_PASS + files);
  expect(await dingoes()).toEqual(indexedLive);

  const recent = await oneOff((run) => run.complete('Today'));
  const now = () => new Date().toISOString();

  // A retry overtakes a prune that has begun.
  const outdated = await api.beginPrune({ body: { before: now() } });
  const remove = (keys) => api.removeRecords({ path: { id: outdated.id }, body: { kind: 'run', keys } });
  expect(await remove([claimed, lastRound, recent.id].map((id) => `${id}:0`))).toEqual({ removed: 0 });
  await api.retryRun({ path: { id: revived.id } });
  await expect(remove([`${revived.id}:0`])).rejects.toMatchObject({ code: 'prune_outdated' });
  await finish(revived.agent, 2, (run) => run.complete('Four'));

  const views = async () => [
    await api.getCard(cardPath),
    await api.listRunCauses({ path: { id: claimed } }),
    await api.getBudgets(),
    (await product.http('GET', '/v1/log/answers')).body,
  ];
  await stage.settle();
  // Publishing changes an event, and comes a moment after it.
  const before = await eventually(async () => {
    const records = await stored();
    expect(records.filter(({ kind, data }) => kind === 'event' && data.position === null)).toEqual([]);
    return records;
  });
  const viewsBefore = await views();
  const { kinds } = await api.getArchive();
  for (const { kind, count } of kinds)
    expect([kind, count]).toEqual([kind, before.filter((record) => record.kind === kind).length]);
  expect(Date.now() - Date.parse(kinds.find(({ kind }) => kind === 'run').since)).toBeGreaterThan(10 * 86_400_000);

  const file = join(product.dataDir, 'pruned.jsonl');
  const refused = await product.cli('archive', 'prune', '--before', now(), '-o', product.configPath);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('exists already') });
  expect((await stored()).map(nameOf)).toEqual(expect.arrayContaining(before.map(nameOf)));

  expect(await product.cli('archive', 'prune', '--before', now(), '-o', file)).toMatchObject({ code: 0 });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const dumped = linesOf(readFileSync(file, 'utf8'));
  expect(Object.keys(dumped.pop().counts)).toEqual(
    expect.arrayContaining(['message', 'event', 'transcript', 'request', 'run']),
  );
  const left = new Set((await stored()).map(nameOf));
  const gone = before.filter((record) => !left.has(nameOf(record)));
  const byName = (records) => Object.fromEntries(records.map((record) => [nameOf(record), record.data]));
  expect(byName(dumped)).toEqual(byName(gone));
  expect(gone.flatMap(({ kind, data }) => (kind === 'file' ? data.runId : []))).toEqual(Array(21).fill(spent.id));
  expect(
    gone
      .filter(({ kind }) => kind === 'run')
      .map(({ data }) => data.id)
      .sort(),
  ).toEqual([spent.id, firstRound].sort());
  expect(gone.filter(({ data }) => data.stream || data.type === 'audit')).toEqual([]);

  expect(await views()).toEqual(viewsBefore);
  expect((await dingoes()).join()).not.toMatch(/Three|An old/);
  expect((await api.rebuild()).projections.map(({ corrected }) => corrected)).toEqual([0, 0]);
  expect((await product.cli('log', 'verify')).code).toBe(0);
  await api.explain({ query: { ref: `acme/${stage.id}#${issue.number}` } });
  await api.backtest({ body: { routes: [] } });
  for (const { id } of (await api.listRuns()).runs) await api.listRunCauses({ path: { id } });
  await expect(api.retryRun({ path: { id: failed } })).rejects.toMatchObject({ code: 'already_retried' });

  await api.replaceRoute({
    path: { id: route.id },
    body: aRoute(stage.id, stage.agent.profile, { name: 'Renamed', match: labelled('go'), outcome: COMMENT }),
  });
  live.complete();
  await finish(stage.agent, 4, (run) => run.complete());
  await stage.settle();
  expect(stage.agent.runs()).toHaveLength(4);
  issue.removeLabel('parallax:done');
  await finish(stage.agent, 5, (run) => run.complete());
}, 240_000);

it('dumps everything to stdout, without a secret', async () => {
  const { product, github, api } = world;
  await world.stage();
  await api.sendMessage({ path: { name: 'dumped' }, body: { body: 'Two\u2028lines \u009b2J' } });
  const { stdout } = await product.cli('archive', 'dump');
  const lines = linesOf(stdout);
  expect(lines.at(-1).kind).toBe('end');
  expect(lines).toContainEqual(
    expect.objectContaining({ data: expect.objectContaining({ body: 'Two\u2028lines \u009b2J' }) }),
  );
  for (const unwanted of [product.adminKey, github.maintainer.token, HOOK_SECRET, HERMES_KEY, '\u009b', '\u2028'])
    expect(stdout).not.toContain(unwanted);
});
