import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import pg from 'pg';
import { followStream } from '#sdk';
import { HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { Product, runCli } from '../support/product.js';
import { query, scratchFolder, SIZE } from '../support/storage.js';
import { hermesAgent } from '../support/world.js';
import { agentStep, gateStep, noteStep, Workflows } from '../workflows/workflow-driver.js';

// These reach into the database, which the embedded one lets no second process do.
const onPostgres = SIZE === 'embedded' ? describe.skip : describe;

onPostgres('workflows, with a server and a runner that are killed', () => {
  const folder = scratchFolder();
  const ada = { profile: 'ada' };
  const shellStep = (name, command) => ({ name, type: 'shell', runner: 'mini', command });
  const linesOf = (file) => readFileSync(join(folder, file), 'utf8').split('\n').filter(Boolean);
  const sql = (text, ...values) => query(server.env.DATABASE_URL, text, values);
  let hermes, server, runner, api, flows, orgId;

  beforeAll(async () => {
    hermes = await HermesSimulator.start({ profiles: {} });
    const workflows = [
      { id: 'daily', name: 'Daily', trigger: { type: 'schedule', everyMinutes: 1440 }, steps: [noteStep('n', 'Hi')] },
    ];
    server = await Product.start({ verb: 'server', config: { workflows } });
    ({ api } = server);
    flows = new Workflows(api);
    orgId = (await api.getMe()).org.id;
    const { key } = await api.createKey({ body: { scope: 'runner' } });
    runner = await Product.start({
      verb: 'runner',
      config: {
        agents: [hermesAgent(hermes, 'ada'), { profile: 'sh', executor: 'shell', commands: 'any', cwd: folder }],
      },
      env: { PARALLAX_API_URL: server.url, PARALLAX_API_KEY: key, PARALLAX_RUNNER_NAME: 'mini' },
    });
    await eventually(async () => expect((await api.listAgents()).agents).toHaveLength(2));
  });

  afterAll(() => Promise.all([server?.kill(), runner?.kill(), hermes.close()]));

  async function session() {
    const client = new pg.Client(server.env.DATABASE_URL);
    await client.connect();
    return client;
  }

  /** Kills the server when it has logged the next move of a workflow run, but has not committed it. */
  async function killInMidMove(setOff) {
    const client = await session();
    await client.query('BEGIN; LOCK TABLE workflow_runs IN SHARE MODE');
    await setOff();
    const isBlocked = `SELECT FROM pg_locks WHERE relation = 'workflow_runs'::regclass AND NOT granted
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
    await eventually(async () => expect(await sql(isBlocked)).not.toEqual([]));
    await server.kill();
    await client.end();
    await server.start();
  }

  const logEvents = (type, count, client = undefined) => {
    const insert = `INSERT INTO events (org_id, type, actor, cause, depth, data, decision)
      SELECT '${orgId}', '${type}', 'someone', 'api', 0, '{}', jsonb_build_object('outcome', 'noted', 'detail', 'number ' || n)
      FROM generate_series(1, ${count}) n RETURNING id`;
    return client ? client.query(insert) : sql(insert);
  };

  it('starts a workflow for the newest of 1,000 old events only, and then once for each new one', async () => {
    await logEvents('item.gone', 1000);
    await flows.save({
      id: 'heard',
      trigger: { type: 'event', event: 'item.gone' },
      steps: [noteStep('n', '{{input}}')],
    });
    const [{ id }] = await flows.runsLike('heard', [{ status: 'completed' }]);
    await flows.like(id, { attempts: [{ output: 'number 1000' }] });
    await logEvents('item.gone', 2);
    await api.pause({ body: { all: true } }).then(() => api.resume({ body: { all: true } }));
    await flows.runsLike('heard', Array(3).fill({ status: 'completed' }));
    await api.pauseWorkflow({ path: { id: 'heard' } });
    await api.resumeWorkflow({ path: { id: 'heard' } });
  });

  it('streams an event that commits after a later one', async () => {
    const stream = followStream((options) => api.streamEvents(options));
    await stream.next();
    const nextOfType = async (type) => {
      for (;;) if ((await stream.next()).value.event?.type === type) return;
    };
    const slow = await session();
    await slow.query('BEGIN');
    await logEvents('budgets.saved', 1, slow);
    await api.pause({ body: { all: true } });
    await nextOfType('organization.paused');
    await slow.query('COMMIT').then(() => slow.end());
    await api.resume({ body: { all: true } });
    await expect(nextOfType('budgets.saved')).resolves.toBeUndefined();
    await stream.return();
  });

  it('goes on from a kill -9 at each step boundary with no step doubled, and takes one of two answers', async () => {
    const waitForGo = 'echo ran >> checked; until test -e go; do sleep 0.05; done';
    const steps = [agentStep('build', ada), shellStep('check', waitForGo), gateStep('ok'), agentStep('ship', ada)];
    const hermesRun = (nth) => eventually(() => (expect(hermes.runs).toHaveLength(nth), hermes.runs[nth - 1]));
    const id = await flows.run({ steps });

    const build = await hermesRun(1);
    await killInMidMove(() => build.complete('Built.'));
    await eventually(() => expect(linesOf('checked')).toEqual(['ran']));
    await killInMidMove(() => writeFileSync(join(folder, 'go'), ''));
    const path = { id: (await flows.gate(id)).id };
    // Not through the SDK, which would send this answer again once the server is back.
    await killInMidMove(
      () => void server.http('POST', `/v1/gates/${path.id}/approve`, { body: {} }).catch(() => undefined),
    );

    const answers = await Promise.allSettled(
      ['one', 'two', 'three', 'four'].map((note) => api.approveGate({ path, body: { note } })),
    );
    expect(answers.map(({ reason }) => reason?.code ?? 'taken').sort()).toEqual([
      ...Array(3).fill('already_answered'),
      'taken',
    ]);
    const ship = await hermesRun(2);
    await killInMidMove(() => ship.complete('Shipped.'));

    const { attempts } = await flows.like(id, { status: 'completed' });
    expect(attempts.map(({ step, round }) => `${step} ${round}`)).toEqual(['build 1', 'check 1', 'ok 1', 'ship 1']);
    expect([hermes.runs.length, linesOf('checked')]).toEqual([2, ['ran']]);
    expect([(await flows.runsOf('daily')).length, (await flows.runsOf('heard')).length]).toEqual([1, 3]);
  });

  it('fails a shell step that a crash cuts off, and does not run it again', async () => {
    const id = await flows.run({ steps: [shellStep('deploy', 'echo ran >> deployed; sleep 600')] });
    await eventually(() => expect(existsSync(join(folder, 'deployed'))).toBe(true));
    await runner.kill();
    await runner.start();
    await flows.like(id, { status: 'failed', error: expect.stringContaining('it was not run again') });
    expect(linesOf('deployed')).toEqual(['ran']);
  });

  it('rebuilds its projection equal after a random history, and mends one that is damaged', async () => {
    hermes.behaviour = (run) => run.complete(`PARALLAX_SUMMARY: ${hermes.runs.length % 3 ? 'PASS' : 'FAIL'}`);
    const judge = agentStep('judge', ada, { passIf: 'PASS', onFail: 'start', maxLoops: 1 });
    await flows.save({
      id: 'random',
      steps: [noteStep('start', 'Round {{round}}'), gateStep('a'), judge, gateStep('b')],
    });
    const plans = fc.sample(
      fc.array(fc.constantFrom('approve', 'approve', 'approve', 'reject', 'cancel'), { minLength: 1, maxLength: 3 }),
      {
        seed: 6,
        numRuns: 12,
      },
    );
    const atRest = { status: expect.not.stringMatching('running') };
    await Promise.all(
      plans.map(async (plan) => {
        const id = await flows.start('random');
        for (const act of plan) {
          const { gateId } = await flows.like(id, atRest);
          if (!gateId) return;
          await (act === 'cancel'
            ? api.cancelWorkflowRun({ path: { id } })
            : api[`${act}Gate`]({ path: { id: gateId } }));
        }
        await flows.like(id, atRest);
      }),
    );

    const table = () => sql('SELECT * FROM workflow_runs ORDER BY id');
    const rebuild = async () => (await api.rebuild()).projections.find(({ name }) => name === 'workflow runs');
    const before = await table();
    expect(new Set(before.map(({ status }) => status)).size).toBeGreaterThanOrEqual(4);
    expect(await rebuild()).toMatchObject({ rows: before.length, corrected: 0 });
    await sql(`DELETE FROM workflow_runs WHERE status <> 'completed'; UPDATE workflow_runs SET depth = 9`);
    expect(await rebuild()).toMatchObject({ corrected: before.length });
    expect(await table()).toEqual(before);
  });

  it('finds an answer that was altered, one whose content was, and the gap where one was removed', async () => {
    const verify = async () => {
      const env = { PARALLAX_API_URL: server.url, PARALLAX_API_KEY: server.adminKey, HOME: folder };
      const { code, stdout } = await runCli(['log', 'verify', '--json'], env);
      return { code, flaws: JSON.parse(stdout).flaws.map(({ eventId, problem }) => [eventId, problem]) };
    };
    expect(await verify()).toEqual({ code: 0, flaws: [] });
    const [first, second, , fourth, fifth] = (await api.listSignedAnswers()).answers;
    await sql(`UPDATE events SET actor = 'someone else' WHERE id = $1`, first.eventId);
    await sql(
      `UPDATE events SET data = data || '{"shown": "Harmless"}' WHERE type = 'gate.opened' AND data->>'gateId' = $1`,
      second.gateId,
    );
    await sql('DELETE FROM events WHERE id = $1', fourth.eventId);
    expect(await verify()).toEqual({
      code: 1,
      flaws: [
        [first.eventId, expect.stringContaining('it was altered')],
        [second.eventId, expect.stringContaining('what the gate showed was altered')],
        [fifth.eventId, expect.stringContaining('before it is missing')],
      ],
    });
  });
});
