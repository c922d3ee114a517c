import { existsSync, readdirSync } from 'node:fs';
import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';
import { freePort, launch } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { paste, printedCommand } from './terminal.js';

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
  await eventually(() => expect(demo.stdout).toContain('stays up'), 220_000);
});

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
    const { runs } = await api.listRuns();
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
  expect((await type('queue release')).stdout).toBe('Released 1 request.\n');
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
