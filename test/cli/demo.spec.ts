import { existsSync, readdirSync } from 'node:fs';
import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';
import { freePort, launch } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { paste, printedCommand } from './terminal.js';

const LONG_ENOUGH_MS = 600_000;

let demo, ownFolder, ownServer;

const type = (words) => paste(printedCommand(demo.stdout, words), ownServer);

beforeAll(async () => {
  ownFolder = scratchFolder();
  const nowhere = `127.0.0.1:${await freePort()}`;
  ownServer = { PARALLAX_API_URL: `http://${nowhere}`, PARALLAX_API_KEY: 'my-own-key' };
  demo = launch(['up', '--demo'], {
    HOME: ownFolder,
    PARALLAX_DATA_DIR: ownFolder,
    TMPDIR: scratchFolder(),
    PARALLAX_PORT: '0',
    DATABASE_URL: `postgres://${nowhere}/mine`,
    REDIS_URL: `redis://${nowhere}`,
    ...ownServer,
  });
  await eventually(() => expect(demo.stdout).toContain('stays up'), LONG_ENOUGH_MS);
}, LONG_ENOUGH_MS);

afterAll(() => (demo.child.kill('SIGKILL'), demo.exited));

it('says that it is simulated, and takes an issue through decision, run, comment, labels and a hand-over', () => {
  expect(demo.stdout).toMatch(/^This is a demo.*simulated/);
  const story = demo.stdout.match(/^\S+ +#1 .*/gm).join('\n');
  expect(story).toMatch(
    /got the label triage[^]*dispatched[^]*started on triager[^]*completed[^]*comment by[^]*add ready[^]*started on developer/,
  );
  expect(demo.stdout).toMatch(/#[12] +queue +waits: triager is busy/);
  expect(demo.stdout).toContain('labels: in-review, parallax:done · comments: 2');
  expect(demo.stdout).not.toContain('poll:');
});

it("holds an outsider's templated issue, and answers a maintainer's command", () => {
  expect(demo.stdout).toMatch(/#6 +GitHub .* got the label triage from passer-by\n.*#6 +decision +held: passer-by/);
  expect(demo.stdout).not.toMatch(/#6 +(run|write)/);
  expect(demo.stdout).toMatch(/│ \/ask Were any[^]*#1 +run .* started on triager[^]*│ Yes, every order/);
});

it("catches a simulated agent's lie, sends the work back, and ends verified", () => {
  expect(demo.stdout).toContain('This agent is simulated');
  expect(demo.stdout).toMatch(
    /coder +says:\n.*all tests pass.*\n.*caught.*\n.*"test" exited with code 1.*\n.*"tests pass" is refuted.*\n.*sent back to coder.*\n.*opens board#7 .*run's key:\n.*half a cent\n.*says:\n.*not percent.*\n.*verified:\n.*exited with code 0/,
  );
});

it('takes an issue through red CI, a review comment and a conflict to its merge', async () => {
  expect(demo.stdout).toMatch(
    new RegExp(
      [
        'rerun +Running lint again',
        'Round 1 deals with the failed check lint',
        'ada asks for changes.*\\n.*give 5000 a name',
        'Round 2 deals with 1 review thread',
        'bob pushes to main',
        'Round 3 deals with a conflict with main',
        'ada approves',
        'Parallax merged it into main',
      ].join('[^]*'),
    ),
  );
  expect(demo.stdout).toMatch(/reply by parallax-bot:\n.*Pushed \w{40}.*\n.*It is FREE_FROM now/);
  expect((await type('parallax prs')).stdout).toMatch(/acme\/delivery#2 +acme\/delivery#1 +merged +3 +\$0.56/);
  expect((await type('prs show')).stdout).toContain('Round 3 pushed');
  const { items } = JSON.parse((await paste(`${printedCommand(demo.stdout, 'parallax report')} --json`)).stdout);
  expect(items.find(({ ref }) => ref === 'acme/delivery#1')).toMatchObject({ outcome: 'merged' });
});

it('leaves a question open, and goes on with the work when the printed command answers it', async () => {
  expect(demo.stdout).toMatch(/#7 +write +comment by parallax-bot:[^]*how long should a gift card expire/);
  expect(demo.stdout).toMatch(/#7 Let gift cards expire\n.*parallax:needs-answer/);
  expect(await type('parallax answer')).toMatchObject({ code: 0 });
  await eventually(() => expect(demo.stdout).toMatch(/#7 +write +labels: .*add in-review/));
});

it('claims and closes a bead, and then the one that it blocked', () => {
  expect(demo.stdout).toMatch(
    /bd is simulated[^]*claimed upkeep#.* for keeper:\n.*Add an index.*\n.*closed the bead:\n.*Done \(keeper.*\n.*index is in a migration[^]*claimed upkeep#.*\n.*Remove the cache.*\n.*closed the bead:\n.*Done \(keeper.*\n.*cache is gone/,
  );
});

it('prints an explain and a backtest that work as typed', async () => {
  const explained = await type('parallax explain');
  expect(explained.stdout).toMatch(/^acme\/shop#6 [^]*! untrusted: .*passer-by/);
  const { stdout, stderr } = await type('parallax backtest');
  expect(stderr).toBe('');
  expect(stdout).toContain('1 appear, 0 vanish, 1 change.');
  expect(stdout).toMatch(/appears .*acme\/shop#6/);
  expect(stdout).toMatch(/changes .*acme\/shop#1 .*triager \(ask\) +developer \(ask\)/);
});

it("prints a link that signs in, and has something for each of the dashboard's screens", async () => {
  const [, baseUrl, code] = /(http\S+)\/sign-in#code=(\w+)/.exec(demo.stdout);
  const { key } = await createParallax({ baseUrl }).signIn({ body: { code } });
  const api = createParallax({ baseUrl, apiKey: key });
  const kinds = (rows, field) => [...new Set(rows.map((row) => row[field]))].sort();
  await eventually(async () => {
    const { runs } = await api.listRuns({ query: { limit: 200 } });
    expect(kinds(runs, 'status')).toEqual(expect.arrayContaining(['awaiting_approval', 'completed', 'failed']));
    expect(kinds((await api.listQueue()).requests, 'status')).toEqual(['held', 'waiting']);
    expect((await api.listEffects({ query: { status: 'failed' } })).effects).toHaveLength(1);
    const { deliveries } = await api.listDeliveries({ query: { status: 'landed', limit: 200 } });
    expect(kinds(deliveries, 'kind')).toEqual(['slack', 'webhook']);
    expect((await api.listGates()).gates).toMatchObject([{ workflowId: 'plan-approve-implement' }]);
    const [{ id }] = (await api.listWorkflowRuns({ query: { status: 'completed' } })).workflowRuns;
    const { attempts } = (await api.getWorkflowRun({ path: { id } })).workflowRun;
    expect(attempts.map(({ status }) => status)).toEqual(['completed', 'failed', 'completed', 'completed']);
    const [, caught] = /receipt and diff: \S+\/runs\/(\S+)/.exec(demo.stdout);
    expect((await api.getRun({ path: { id: caught } })).run.receipt).toMatchObject({
      verdict: 'verified',
      followUps: [{ kind: 'fix', reason: expect.stringContaining('is refuted') }],
      diff: { patch: expect.stringContaining('percentOff / 100') },
    });
    expect((await api.getCard({ path: { id: '7' } })).card).toMatchObject({ author: 'coder', column: 'todo' });
    const { messages } = await api.listMessages({ path: { name: 'general' } });
    expect(messages.at(-1)).toMatchObject({ author: 'triager', body: expect.stringContaining('discount code') });
    expect((await api.getStats()).total.costUsd).toBeGreaterThan(0.1);
  });
});

it('prints commands that work as typed, and narrates the work that they start', async () => {
  expect((await type('queue release')).stdout).toMatch(
    /^Released 1 request\.\n\nStrangers' work is released one request at a time, and 1 of those remain\. See: .*\n$/,
  );
  expect((await type('curl')).code).toBe(0);
  expect((await type('parallax runs')).stdout).toContain('acme/shop#1');
  expect((await type('parallax events')).stdout).toContain('dispatched');
  expect((await type('card move')).stdout).toContain('is in done');
  await eventually(async () => expect((await type('parallax board')).stdout).toMatch(/^2 +review/m));
  await eventually(() => expect(demo.stdout).toMatch(/#3 +run .* started on writer/));
  await eventually(() => expect(demo.stdout).toMatch(/basket empties[^]*started on triager/));
});

it("removes its folder on Ctrl-C, having never touched the user's", async () => {
  const [, folder] = /embedded, in (.*)/.exec(demo.stdout);
  expect(existsSync(folder)).toBe(true);
  demo.child.kill('SIGINT');
  expect(await demo.exited).toMatchObject({ code: 0, stderr: '' });
  expect(existsSync(folder)).toBe(false);
  expect(readdirSync(ownFolder)).toEqual([]);
});

it(
  'says what it leaves out without git, and still shows the question',
  async () => {
    const bare = launch(['up', '--demo'], { HOME: ownFolder, TMPDIR: scratchFolder(), PARALLAX_PORT: '0', PATH: '' });
    onTestFinished(() => (bare.child.kill('SIGKILL'), bare.exited));
    await eventually(() => expect(bare.stdout).toContain('stays up'), LONG_ENOUGH_MS);
    expect(bare.stdout).toMatch(/follow a pull request.*\nBoth need git 2.31 or later/);
    expect(bare.stdout).toContain('parallax answer');
    expect(bare.stdout).not.toContain('parallax prs');
  },
  LONG_ENOUGH_MS,
);
