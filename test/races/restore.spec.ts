import { copyFileSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { eventually } from '../support/eventually.js';
import { signedInPerson } from '../support/people.js';
import { Product, runCli } from '../support/product.js';
import { freshStorage, query, scratchFolder, SIZE } from '../support/storage.js';
import { COMMENT, hasLabels, labelled, World } from '../support/world.js';

// It needs both kinds of database, and Redis holds nothing of a backup.
const onPostgres = SIZE === 'postgres' ? it : it.skip;
const started = [];
afterAll(() => Promise.all(started.map((part) => part.close?.() ?? part.kill())));

/** Each table's rows, sorted, but for the one that says that it was restored. */
function rowsIn(file) {
  const [header, ...lines] = gunzipSync(readFileSync(file)).toString().trim().split('\n');
  let table;
  const rows = lines.flatMap((line) => (line[0] === '{' ? ((table = line), []) : table + line));
  return {
    sequences: JSON.parse(header).sequences,
    rows: rows.filter((row) => !row.includes('{"table":"installation"}')).sort(),
  };
}

onPostgres(
  'moves every row to the embedded database and back, starts paused, and repeats nothing that was done since',
  async () => {
    const world = await World.start({ idleAgents: 1 });
    started.push(world);
    const stage = await world.stage({ webhook: false });
    await stage.route({ match: labelled('go'), outcome: COMMENT, prompt: '{{ticket.title}}' });
    const odd = 'A "quote", a \\ (bracket), NULL, \r\n\u2028 and 🎉';
    await world.api.createCard({ body: { title: 'Card', body: odd, labels: ['a,b', '{}'] } });
    await signedInPerson(world.product, world.api, 'member', { accounts: [{ provider: 'github', id: 'mara' }] });
    const issues = ['running', 'done since', 'still waiting'].map((title) =>
      stage.repo.openIssue({ title, labels: ['go'] }),
    );
    await stage.poll();
    await hasLabels(issues[0], ['go', 'parallax:in-progress']);

    const files = scratchFolder();
    const [first, second, third] = ['1', '2', '3'].map((name) => join(files, name));
    expect(await runCli(['backup', first], world.product.env)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('secret.key'),
    });
    expect(statSync(first).mode & 0o777).toBe(0o600);
    (await stage.agent.run()).complete('Done.');
    const lastBefore = await stage.agent.run(2);
    await world.api.pause({ body: { all: true } });
    lastBefore.complete('Done.');
    await hasLabels(issues[1], ['go', 'parallax:done']);
    await world.product.stop();

    const embedded = { PARALLAX_DATA_DIR: scratchFolder() };
    expect(await runCli(['restore', first], embedded)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('another secret key'),
    });
    copyFileSync(join(world.product.dataDir, 'secret.key'), join(embedded.PARALLAX_DATA_DIR, 'secret.key'));
    expect(existsSync(join(embedded.PARALLAX_DATA_DIR, 'database'))).toBe(false);
    expect((await runCli(['restore', first], embedded)).code).toBe(0);
    expect((await runCli(['backup', second], embedded)).code).toBe(0);

    const env = { ...world.product.env, ...(await freshStorage()) };
    writeFileSync(third, readFileSync(second).subarray(0, -20));
    expect(await runCli(['restore', third], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('not a whole'),
    });
    expect(await query(env.DATABASE_URL, `SELECT FROM pg_tables WHERE schemaname = 'public'`)).toEqual([]);
    expect((await runCli(['restore', second], env)).code).toBe(0);
    expect(await runCli(['restore', second], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('replaces nothing'),
    });
    expect((await runCli(['backup', `${third}.whole`], env)).code).toBe(0);
    expect(rowsIn(`${third}.whole`)).toEqual(rowsIn(first));
    expect(rowsIn(first).rows.length).toBeGreaterThan(30);

    const restored = new Product('up', env);
    started.push(restored);
    await restored.start();
    expect((await world.api.listPauses()).pauses).toMatchObject([
      { scope: 'all', reason: expect.stringContaining('restored') },
    ]);
    expect((await world.api.getCard({ path: { id: '1' } })).card.body).toBe(odd);
    expect(await stage.runs()).toMatchObject([{ status: 'canceled' }]);
    await world.api.resume({ body: { all: true } });
    (await stage.agent.run(3)).complete('Done.');
    await hasLabels(issues[2], ['go', 'parallax:done']);
    await stage.settle();
    await eventually(async () => expect(await stage.queue()).toEqual([]));
    expect(stage.agent.runs().map(({ prompt }) => prompt.split('\n')[0])).toEqual(issues.map(({ title }) => title));
    expect(issues.map(({ labels, comments }) => [labels.toSorted(), comments.length])).toEqual(
      Array(3).fill([['go', 'parallax:done'], 1]),
    );
  },
);
