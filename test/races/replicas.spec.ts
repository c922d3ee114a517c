import { Redis } from 'ioredis';
import pg from 'pg';
import { followChannel, followRun } from '#sdk';
import { GithubSimulator, HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { signedInPerson } from '../support/people.js';
import { Product } from '../support/product.js';
import { query, SIZE } from '../support/storage.js';
import { aRoute, COMMENT, hasLabels, hermesAgent, HOOK_SECRET, labelAdded } from '../support/world.js';

// Queries never overlap on the embedded database, and it takes one process only.
const onPostgres = SIZE === 'embedded' ? describe.skip : describe;
const onRedis = SIZE === 'redis' ? it : it.skip;

onPostgres('two servers, each with a runner that offers the same agents', () => {
  const PROFILES = ['ada', 'grace', 'edsger'];
  let github, hermes, repo, servers, hooks;

  beforeAll(async () => {
    github = await GithubSimulator.start();
    hermes = await HermesSimulator.start({ profiles: {}, maxConcurrentRuns: 0 });
    repo = github.addRepo('acme', 'shop');
    const project = { id: 'shop', provider: 'github', filters: { owner: 'acme', repo: 'shop' }, pollSeconds: 1 };
    const config = {
      agents: PROFILES.map((profile) => hermesAgent(hermes, profile)),
      projects: [{ ...project, apiUrl: github.url, token: github.maintainer.token, webhookSecret: HOOK_SECRET }],
      routes: PROFILES.map((name) => aRoute('shop', name, { name, match: labelAdded(name), outcome: COMMENT })),
    };
    const first = await Product.prepare({ config });
    // Together, on an empty database: they must migrate it once.
    servers = await Promise.all(
      [first, await Product.prepare({ config, sharing: first })].map((server) => server.start()),
    );
    const projectOn = async ({ api }) => (await api.getProject({ path: { id: 'shop' } })).project;
    await eventually(async () => expect((await projectOn(first)).lastPolledAt).not.toBeNull());
    // Every delivery goes to both.
    hooks = [];
    for (const server of servers)
      hooks.push(repo.addWebhook({ url: (await projectOn(server)).webhookUrl, secret: HOOK_SECRET }));
  });

  afterAll(async () => {
    await Promise.all(servers.map((server) => server.kill()));
    await Promise.all([github.close(), hermes.close()]);
  });

  const openLabelled = (count) =>
    Array.from({ length: count }, (_, index) =>
      repo.openIssue({ title: 'Work', labels: [PROFILES[index % PROFILES.length]] }),
    );

  /** Long enough for a second run of the agent to begin beside it, were that possible. */
  const workAWhile = (run) => void setTimeout(() => run.complete('Done.'), 15);

  async function expectEachRanOnce(issues) {
    for (const issue of issues) await hasLabels(issue, [issue.labels[0], 'parallax:done']);
    await eventually(async () => expect((await servers[0].api.listQueue()).requests).toEqual([]));
    const runsOf = ({ number }) => hermes.runs.filter(({ prompt }) => prompt.startsWith(`acme/shop#${number}\n`));
    expect(issues.map((issue) => [runsOf(issue).length, issue.comments.length])).toEqual(issues.map(() => [1, 1]));
    expect(hermes.overlaps).toBe(0);
  }

  it("ends a removed person's stream and Bull Board on the other server, before they hear anything more", async () => {
    const [here, there] = servers;
    const person = await signedInPerson(there, here.api, 'member');
    const form = { method: 'POST', body: new URLSearchParams({ key: person.key }), redirect: 'manual' };
    const cookie = (await fetch(`${there.url}/queues/sign-in`, form)).headers.get('set-cookie').split(';')[0];
    const boardStatus = async () => (await there.http('GET', '/queues', { key: null, headers: { cookie } })).status;
    expect(await boardStatus()).toBe(200);
    const say = (body) => here.api.sendMessage({ path: { name: 'secrets' }, body: { body } });
    await say('Before');
    const stream = followChannel(person.api, 'secrets', { after: 0 });
    await stream.next();
    expect((await stream.next()).value.message.body).toBe('Before');

    await here.api.removePerson({ path: { id: person.id } });
    await say('After');
    await expect(stream.next()).rejects.toMatchObject({ status: 401 });
    expect(await boardStatus()).toBe(401);
  });

  it('never overlap an agent, and run each trigger once', async () => {
    hermes.behaviour = workAWhile;
    await expectEachRanOnce(openLabelled(60));
    for (const server of servers) expect(server.log).not.toContain('ERROR');
    const { runs } = await servers[0].api.listRuns({ query: { limit: 200 } });
    expect(new Set(runs.map(({ runnerId }) => runnerId)).size).toBe(2);
  });

  it('never have two runs on one item', async () => {
    const busy = new Set();
    let clashes = 0;
    hermes.behaviour = (run) => {
      const [ref] = run.prompt.split('\n');
      if (busy.has(ref)) clashes++;
      busy.add(ref);
      setTimeout(() => (busy.delete(ref), run.complete('Done.')), 30);
    };
    const issues = Array.from({ length: 6 }, () => repo.openIssue({ title: 'Wanted by all' }));
    for (const profile of PROFILES) {
      for (const issue of issues) issue.addLabel(profile);
      await eventually(async () => {
        const { events } = await servers[0].api.listEvents({ query: { type: 'ticket', limit: 6 } });
        expect(events.map(({ changes }) => changes.labelsAdded)).toEqual(issues.map(() => [profile]));
      });
    }
    await eventually(() => expect(issues.map(({ comments }) => comments.length)).toEqual(issues.map(() => 3)));
    expect(clashes).toBe(0);
  });

  it('cannot overlap an agent even past the application: the database refuses', async () => {
    hermes.behaviour = undefined;
    const [issue] = openLabelled(1);
    await hasLabels(issue, ['ada', 'parallax:in-progress']);
    const twin = `INSERT INTO runs SELECT (jsonb_populate_record(r, '{"id": "twin", "request_id": "twin", "item_key": null}')).*
      FROM runs r WHERE ended_at IS NULL`;
    await expect(query(servers[0].env.DATABASE_URL, twin)).rejects.toMatchObject({
      constraint: 'runs_one_per_agent_slot',
    });
    await eventually(() => expect(hermes.runs.at(-1).active).toBe(true));
    hermes.runs.at(-1).complete('Done.');
    await expectEachRanOnce([issue]);
  });

  it('stop taking webhooks for a project that the other has removed', async () => {
    const [writer, reader] = servers;
    const body = { id: 'alerts', provider: 'webhook', webhookSecret: HOOK_SECRET };
    const { pathname } = new URL((await writer.api.saveProject({ body })).project.webhookUrl);
    const statusOfUnsigned = async () => (await reader.http('POST', pathname, { body: '{}' })).status;
    // The reader now has the project in its cache.
    expect(await statusOfUnsigned()).toBe(401);
    await writer.api.deleteProject({ path: { id: 'alerts' } });
    await eventually(async () => expect(await statusOfUnsigned()).toBe(404));
  });

  it('publish each event once, at a position that never changes', async () => {
    hermes.behaviour = workAWhile;
    const sql = (text) => query(servers[0].env.DATABASE_URL, text);
    await sql(`CREATE TABLE republished (id bigint);
      CREATE FUNCTION note_republished() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN INSERT INTO republished VALUES (OLD.id); RETURN NULL; END $$;
      CREATE TRIGGER republished AFTER UPDATE OF position ON events FOR EACH ROW
        WHEN (OLD.position IS NOT NULL) EXECUTE FUNCTION note_republished()`);
    onTestFinished(() => sql('DROP TABLE republished; DROP FUNCTION note_republished CASCADE'));

    // Both servers find the same unpublished events, and then wait for the lock.
    const holder = new pg.Client(servers[0].env.DATABASE_URL);
    await holder.connect();
    try {
      await holder.query(`SELECT pg_advisory_lock(hashtext('publishing'))`);
      await expectEachRanOnce(openLabelled(3));
      const waiters = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;
      await eventually(async () => expect((await holder.query(waiters)).rowCount).toBe(2));
      await holder.query(`SELECT pg_advisory_unlock(hashtext('publishing'))`);
      // This lock is granted once both have had theirs.
      await holder.query(`SELECT pg_advisory_xact_lock(hashtext('publishing'))`);
      expect((await holder.query('SELECT FROM republished')).rowCount).toBe(0);
      const unpublished = 'SELECT FROM events WHERE position IS NULL';
      await eventually(async () => expect((await holder.query(unpublished)).rowCount).toBe(0));
    } finally {
      await holder.end();
    }
  });

  it('stream a run from either, whichever its runner reports to', async () => {
    hermes.behaviour = undefined;
    const [issue] = openLabelled(1);
    await eventually(() => expect(hermes.runs.at(-1).active).toBe(true));
    const [{ id }] = (await servers[0].api.listRuns({ query: { ref: `acme/shop#${issue.number}` } })).runs;
    const streams = servers.map(({ api }) => followRun(api, id));
    for (const stream of streams) await stream.next();

    hermes.runs.at(-1).useTool('terminal', 'ls');
    hermes.runs.at(-1).complete('Done.');
    for (const stream of streams) {
      const events = [];
      for await (const event of stream) events.push(event);
      expect(events.flatMap(({ entry }) => entry?.message ?? [])).toEqual(['ls', 'Done.']);
      expect(events.at(-1)).toMatchObject({ type: 'end', run: { status: 'completed' } });
    }
    await expectEachRanOnce([issue]);
  });

  onRedis('lose nothing when Redis is flushed, again and again, and go on polling', async () => {
    const redis = new Redis(servers[0].env.REDIS_URL);
    try {
      let started = 0;
      hermes.behaviour = async (run) => {
        workAWhile(run);
        if (++started % 6 === 0) await redis.flushdb();
      };
      await expectEachRanOnce(openLabelled(24));

      for (const hook of hooks) hook.mode = 'drop';
      hermes.behaviour = workAWhile;
      await redis.flushdb();
      await expectEachRanOnce(openLabelled(3));
    } finally {
      for (const hook of hooks) hook.mode = 'deliver';
      redis.disconnect();
    }
  });

  it('lose nothing when their database connections are cut', async () => {
    const cut =
      'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()';
    let started = 0;
    hermes.behaviour = async (run) => {
      workAWhile(run);
      if (++started === 4) await query(servers[0].env.DATABASE_URL, cut);
    };
    await expectEachRanOnce(openLabelled(12));
    for (const server of servers) expect(server.process.child.exitCode).toBeNull();
  });
});
