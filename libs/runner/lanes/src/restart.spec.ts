import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { faultsIn } from '#rules';
import { processTable } from '#runner/processes';
import { eventually } from '../../../../test/support/eventually.js';
import { commit, reasonOf, useWorkshop } from '../../../../test/support/workshop.js';

const open = useWorkshop();
const AGENT = `echo ran >> "$NOTES/ran"; ${commit('a.txt', 'a')}; echo The answer.`;

/** Hangs the first time, with a child and without the variable that names its run. */
const GATE = `test -e "$NOTES/gate" || exec env -i N="$NOTES" sh -c 'sleep 600 & echo $! > "$N/gate"; wait'`;

const isAlive = async (pid) => (await processTable.find(Number(pid)))?.isZombie === false;

/** The next runner takes the run up from its checkpoint. The first gets no further than its next step. */
function crash(shop, run, script) {
  const next = run.afterCrash();
  run.save = () => new Promise(() => {});
  run.log = () => {
    throw new Error('This runner is dead.');
  };
  run.outcome.catch(() => {});
  shop.runs = shop.runs.filter((other) => other !== run);
  shop.restart();
  shop.lanes.reserve(next.request.runId, next.checkpoint);
  return () => shop.start(script, undefined, {}, next).outcome;
}

it('kills the gate that a dead runner left, and verifies again without the agent', async () => {
  const shop = open({ gates: { test: GATE } });
  const run = shop.start(AGENT, { verify: ['auto'] });
  const pid = await shop.noted('gate');
  const resume = crash(shop, run, AGENT);
  await reasonOf(shop.start('sleep 600'), /in use/);

  const { status, output, evidence } = await resume();
  expect([status, output, faultsIn(evidence), evidence.gates.length]).toEqual(['completed', 'The answer.', [], 1]);
  expect([shop.note('ran'), await isAlive(pid)]).toEqual(['ran', false]);
});

it("keeps the set-up's daemon for the gates, and ends it and theirs afterwards", async () => {
  const daemon = (name) =>
    `'${process.execPath}' -e "const child = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
      child.unref(); console.log(String(child.pid))" > "$NOTES/${name}"`;
  const shop = open({
    setup: daemon('database'),
    gates: { test: `${daemon('server')}; kill -0 $(cat "$NOTES/database")` },
  });
  const { evidence } = await shop.work(AGENT, { verify: ['auto'] });
  expect(evidence.gates).toMatchObject([{ exitCode: 0 }]);
  expect([await isAlive(await shop.noted('database')), await isAlive(await shop.noted('server'))]).toEqual([
    false,
    false,
  ]);
});

it('fails a run whose agent was at work, with the evidence of what it had done', async () => {
  const shop = open();
  const script = `${commit('a.txt', 'a')}; echo ran >> "$NOTES/ran"; sleep 600`;
  const run = shop.start(script);
  await shop.noted('ran');
  expect(await crash(shop, run, script)()).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/not run again/),
    evidence: { diff: { filesChanged: 1 } },
  });
  expect(shop.note('ran')).toBe('ran');
});

it("clears a killed agent's lock before that agent is resumed", async () => {
  const shop = open();
  const run = shop.start('touch .git/index.lock; echo $$ > "$NOTES/agent"; exec sleep 600');
  const pid = await shop.noted('agent');
  await eventually(() => expect(run.checkpoint?.executor?.leader).toBeDefined());
  const next = run.afterCrash();
  crash(shop, run, 'false');
  const found = [];
  await shop.lanes.settle(next, async () => {
    found.push(await isAlive(pid), existsSync(join(shop.folderOf('a'), '.git/index.lock')));
    return { status: 'completed' };
  });
  expect(found).toEqual([false, false]);
});

it('carries on with an integration that was stopped in its gates', async () => {
  const shop = open({ gates: { test: GATE } });
  const run = shop.start('false', { key: 'merge', integration: { lanes: [await shop.resultOf('a', AGENT)] } });
  const pid = await shop.noted('gate');
  run.stop();
  expect(await run.outcome).toBe('detached');
  await eventually(async () => expect(await isAlive(pid)).toBe(false));
  expect((await crash(shop, run, 'false')()).evidence.merges).toMatchObject([{ status: 'merged' }]);
});
