import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pino } from 'pino';
import { newId } from '#rules';
import { Isolation } from '#runner/processes';
import { HermesSimulator } from '#simulators';
import { eventually } from '../../../../test/support/eventually.js';
import { GitRepository } from '../../../../test/support/git-repository.js';
import { startRunner } from './runner.js';

/** The server's side of the protocol's first three calls, and no more. */
class StandInServer {
  hellos = [];
  polls = [];
  runs = new Map();
  isGreeted = false;
  /** May answer a request with `[status, code]` before it is looked at. */
  intercept = () => undefined;
  waiting = new Set();
  http = createServer((request, response) => void this.serve(request, response).catch(() => response.destroy()));
  port = 0;

  async comeUp() {
    await once(this.http.listen(this.port, '127.0.0.1'), 'listening');
    this.port = this.http.address().port;
  }

  async goDown() {
    this.http.close();
    this.http.closeAllConnections();
  }

  assign(agentProfile, fields = {}) {
    const defaults = { prompt: 'Go.', timeoutSeconds: 600, approvalTimeoutSeconds: 600, model: null, sessionId: null };
    const assignment = { runId: newId('pxr'), agentProfile, ...defaults, ...fields };
    const run = { id: assignment.runId, assignment, controls: [], entries: [] };
    this.runs.set(run.id, run);
    this.wake();
    return run;
  }

  control(run, control) {
    run.controls.push({ runId: run.id, seq: run.controls.length + 1, ...control });
    this.wake();
  }

  wake() {
    setImmediate(() => this.waiting.forEach((answer) => answer()));
  }

  async serve(request, response) {
    const bytes = await buffer(request);
    const body = JSON.parse(bytes.toString());
    const send = (status, json) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    const refuse = (status, code) => send(status, code ? { error: code, code } : 'From a proxy');
    const [verb, runId] = request.url.split('/').reverse();

    const refusal = bytes.length > 1024 * 1024 ? [413, 'too_large'] : this.intercept(verb, body, bytes);
    if (refusal) return refuse(...refusal);
    if (verb === 'hello') {
      this.hellos.push(body);
      this.isGreeted = true;
      return send(200, {});
    }
    if (!this.isGreeted) return refuse(409, 'hello_required');
    if (verb === 'poll') return this.poll(body, response, send);

    const run = this.runs.get(runId);
    if (!run) return refuse(404, 'not_found');
    run.entries.push(...(body.entries ?? []).filter(({ seq }) => seq > (run.entries.at(-1)?.seq ?? 0)));
    run.progress = body.progress ?? run.progress;
    run.result ??= body.result;
    send(200, {});
  }

  poll({ holding, waitSeconds }, response, send) {
    this.polls.push(holding);
    const answer = () => {
      const open = [...this.runs.values()].filter(({ result }) => !result);
      const held = ({ id }) => holding.find(({ runId }) => runId === id);
      const assignments = open.filter((run) => !held(run)).map(({ assignment }) => assignment);
      const controls = open.flatMap((run) => run.controls.slice(held(run)?.controlsSeen ?? 0));
      if (assignments.length + controls.length === 0 && waitSeconds > 0) return;
      this.waiting.delete(answer);
      send(200, { assignments, controls });
    };
    this.waiting.add(answer);
    response.on('close', () => this.waiting.delete(answer));
    answer();
  }
}

const apiKey = 'product-key-0123456789';
const script = (text, fields = {}) => ({
  profile: 'script',
  executor: 'command',
  command: ['sh', '-c', text],
  ...fields,
});

let server;
let hermes;
let product;
let dataDir;
let warnings;
const runners = [];

async function start(agents, options = {}) {
  const logger = pino({ level: 'warn' }, { write: (line) => warnings.push(JSON.parse(line).msg) });
  const serverUrl = `http://127.0.0.1:${server.port}`;
  const runner = await startRunner({
    serverUrl,
    apiKey: 'runner-key',
    dataDir,
    isolation: new Isolation(dataDir, false),
    agents,
    secrets: [],
    logger,
    ...options,
  });
  runners.push(runner);
  return runner;
}

const resultOf = (run) => eventually(() => (expect(run.result).toBeDefined(), run.result));
const progressOf = (run, status, reason) =>
  eventually(() =>
    expect(run.progress).toMatchObject({ status, ...(reason && { reason: expect.stringMatching(reason) }) }),
  );
const saidIn = (run) => run.entries.flatMap(({ kind, message }) => (kind === 'agent_message' ? message : [])).join('');
const journalFiles = () => readdirSync(join(dataDir, 'runner/runs')).map((name) => join(dataDir, 'runner/runs', name));
const journalText = () =>
  journalFiles()
    .map((file) => readFileSync(file, 'utf8'))
    .join('\n');
const emptyJournal = () => eventually(() => expect(journalFiles()).toEqual([]));

async function beginOnHermes(profile = 'product') {
  const run = server.assign(profile);
  await progressOf(run, 'running');
  const agent = hermes.runs.at(-1);
  await eventually(() => expect(agent.readers).toBe(1));
  return { run, agent };
}

beforeEach(async () => {
  dataDir = mkdtempSync(join(tmpdir(), 'parallax-runner-'));
  warnings = [];
  server = new StandInServer();
  await server.comeUp();
  hermes = await HermesSimulator.start({ profiles: { product: { apiKey } } });
  product = { profile: 'product', executor: 'hermes', baseUrl: hermes.baseUrl('product'), apiKey };
});

afterEach(async () => {
  await Promise.all(runners.splice(0).map((runner) => runner.stop()));
  await Promise.all([server.goDown(), hermes.close()]);
  rmSync(dataDir, { recursive: true });
  expect(hermes.overlaps).toBe(0);
});

describe('starting', () => {
  it('offers names and capabilities only, under an id that it keeps', async () => {
    const first = await start([{ ...product, githubLogin: 'bot' }, script('true', { concurrency: 3 })]);
    await first.ready;
    await first.stop();
    const second = await start([]);
    await second.ready;

    expect(server.hellos[0].agents).toEqual([
      {
        profile: 'product',
        executor: 'hermes',
        concurrency: 1,
        enabled: true,
        accounts: [{ provider: 'github', host: null, id: 'bot' }],
      },
      { profile: 'script', executor: 'command', concurrency: 3, enabled: true, accounts: [] },
    ]);
    expect(server.hellos[1].runnerId).toBe(server.hellos[0].runnerId);
  });

  it('refuses a folder that is in use', async () => {
    await start([]);
    await expect(start([])).rejects.toThrow(/already in use/);
  });

  it('names a journal file that it cannot read, and lets go of the folder', async () => {
    await (await start([])).stop();
    const file = join(dataDir, 'runner/runs/pxr_1.json');
    writeFileSync(file, '{"request":');
    await expect(start([])).rejects.toThrow(file);
    rmSync(file);
    await start([]);
  });

  it('logs an outage once, and says hello again when asked', async () => {
    let tries = 0;
    server.intercept = () => (++tries <= 3 ? [401, 'unauthorized'] : undefined);
    const runner = await start([script('true')]);
    await runner.ready;
    expect(warnings).toEqual([expect.stringMatching(/refuses this runner's key/)]);

    server.isGreeted = false;
    expect((await resultOf(server.assign('script'))).status).toBe('completed');
    expect(server.hellos.length).toBeGreaterThan(1);
  });
});

describe('a run', () => {
  it('is in the journal before it starts, and leaves it once its result is acknowledged', async () => {
    await start([script(`cat; ls -l ${dataDir}/runner/runs/$PARALLAX_RUN_ID.json | cut -c 1-10`)]);
    const run = server.assign('script');
    expect(await resultOf(run)).toMatchObject({ status: 'completed', output: 'Go.-rw-------' });
    expect(run.progress.startedAt).toBeDefined();
    expect(statSync(join(dataDir, 'runner')).mode & 0o777).toBe(0o700);
    await emptyJournal();
  });

  it('fails for an agent that the config does not have', async () => {
    await start([]);
    expect(await resultOf(server.assign('ghost'))).toMatchObject({
      error: `This runner's config has no agent "ghost".`,
    });
  });

  it('never starts when its cancel comes with it', async () => {
    await start([product]);
    const run = server.assign('product');
    server.control(run, { type: 'cancel' });
    expect((await resultOf(run)).status).toBe('canceled');
    expect(hermes.requests.filter(({ method }) => method === 'POST')).toEqual([]);
  });

  it('gets the answer to its approval', async () => {
    await start([product]);
    const { run, agent } = await beginOnHermes();
    const choice = agent.requestApproval({ command: `curl -H ${apiKey}` });
    await progressOf(run, 'awaiting_approval');
    expect(run.progress.approval.command).toBe('curl -H [secret]');
    server.control(run, { type: 'approval', approvalId: run.progress.approval.id, choice: 'always' });
    expect(await choice).toBe('always');
    await progressOf(run, 'running');
  });

  it('waits, in order, for an earlier one that the server has let go', async () => {
    await start([product, script('true')]);
    const { run, agent } = await beginOnHermes();
    const waiting = ['second', 'third'].map((prompt) => server.assign('product', { prompt }));
    await progressOf(waiting[1], 'queued', run.id);
    await resultOf(server.assign('script'));

    hermes.behaviour = (next) => next.complete();
    agent.complete();
    await resultOf(waiting[1]);
    expect(hermes.runs.map(({ prompt }) => prompt)).toEqual(['Go.', 'second', 'third']);
  });

  it('shares an agent up to its concurrency', async () => {
    await start([script('sleep 600', { concurrency: 2 })]);
    const [first, second, third] = [1, 2, 3].map(() => server.assign('script'));
    await Promise.all([progressOf(first, 'running'), progressOf(second, 'running'), progressOf(third, 'queued')]);
    server.control(first, { type: 'cancel' });
    await progressOf(third, 'running');
  });

  it('whose create was lost on the oldest Hermes fails, yet holds its agent, also across a restart', async () => {
    await hermes.close();
    hermes = await HermesSimulator.start({ dialect: 'A', soleProfile: 'product', profiles: { product: { apiKey } } });
    const agents = [{ ...product, baseUrl: hermes.baseUrl('product') }];
    hermes.faults.add({ method: 'POST', path: '/v1/runs', loseReply: true });
    const runner = await start(agents);
    const lost = server.assign('product');
    expect((await resultOf(lost)).status).toBe('failed');
    await runner.stop();

    await start(agents);
    const next = server.assign('product');
    await progressOf(next, 'queued', lost.id);
    hermes.runs[0].complete();
    hermes.faults.add({ path: '/health/detailed', status: 200, body: { api_server: { active_runs: 0 } } });
    await progressOf(next, 'running');
  });

  it('is stopped and dropped when the server does not know it, but not when a proxy says so', async () => {
    await start([product]);
    const { run, agent } = await beginOnHermes();
    let refusals = 0;
    server.intercept = (verb) => (verb === 'report' && ++refusals <= 2 ? [404] : undefined);
    agent.useTool('terminal');
    await eventually(() => expect(run.entries).toHaveLength(2));
    expect(agent.stopRequested).toBe(false);

    server.runs.delete(run.id);
    agent.useTool('terminal');
    await emptyJournal();
    expect(agent.status).toBe('cancelled');
  });
});

describe('reports', () => {
  it('carry the whole transcript and the end of a huge answer, within the size limit', async () => {
    await start([product]);
    const { run, agent } = await beginOnHermes();
    const text = `${'\u0001🙂\0'.repeat(300_000)} The summary.`;
    agent.say(text);
    agent.complete(text);
    expect((await resultOf(run)).output).toMatch(/^\[\d+ earlier characters were cut\]\n.* The summary\.$/s);
    expect(saidIn(run) === text.replaceAll('\0', '\uFFFD')).toBe(true);
    expect(run.entries.every(({ message }) => message.isWellFormed())).toBe(true);
    expect(warnings).toEqual([]);
  });

  it('leave out only the entry that the server refuses', async () => {
    server.intercept = (_verb, _body, bytes) => (bytes.includes('poison') ? [400, 'invalid'] : undefined);
    hermes.behaviour = (agent) => {
      for (const text of ['one', 'two', 'poison', 'four', 'five']) agent.emit('reasoning.available', { text });
      agent.complete('Done.');
    };
    await start([product]);
    const run = server.assign('product');
    expect(await resultOf(run)).toMatchObject({ output: 'Done.', usage: { totalTokens: 940 } });
    expect(run.entries.map(({ message }) => message)).toEqual(['one', 'two', 'four', 'five']);
  });

  it.each([
    { name: 'a proxy takes little', refuses: (bytes) => bytes.length > 20_000, output: /cut\]\ny+ The end\.$/ },
    { name: 'its text is refused', refuses: (bytes) => bytes.includes('The end'), output: /refused/ },
  ])('deliver the result even when $name', async ({ refuses, output }) => {
    server.intercept = (_verb, _body, bytes) => (refuses(bytes) ? [413] : undefined);
    hermes.behaviour = (agent) => agent.complete(`${'y'.repeat(100_000)} The end.`);
    await start([product]);
    expect(await resultOf(server.assign('product'))).toMatchObject({
      status: 'completed',
      output: expect.stringMatching(output),
    });
  });
});

describe('a run in a lane', () => {
  let repo;
  beforeEach(() => void (repo = new GitRepository()));
  afterEach(async () => {
    await Promise.all(runners.map((runner) => runner.stop()));
    repo.remove();
  });
  const coder = (text) => script(`${text} && git add -A && git commit -qm Work`, { repositories: ['shop'] });
  const lane = { key: 'a', verify: ['auto'] };

  it('fits a flood of evidence and output into one report, with secrets masked', async () => {
    const secret = 'ghp_0123456789';
    const flood = (count) => `head -c ${count} /dev/zero | tr '\\0' '\\1' | fold -w 100`;
    const gates = {
      first: `cat a.txt; ${flood(100)}`,
      ...Object.fromEntries([1, 2, 3].map((n) => [`loud${n}`, `${flood(20_000)}; false`])),
    };
    await start([coder(`echo ${secret} > a.txt; ${flood(400_000)} | tee big.txt; echo The end.`)], {
      secrets: [secret],
      repositories: [repo.config({ gates })],
    });
    const { evidence, output } = await resultOf(server.assign('script', { lane }));
    expect(evidence.gates.map(({ exitCode }) => exitCode)).toEqual([0, 1, 1, 1]);
    expect(evidence.diff).toMatchObject({ filesChanged: 2, isCut: true, patch: expect.stringContaining('+[secret]') });
    expect(JSON.stringify(evidence)).not.toContain(secret);
    expect([output.slice(-8), warnings]).toEqual(['The end.', []]);
  });

  it('masks a secret that a colour splits, in the transcript, the answer and a gate', async () => {
    const coloured = String.raw`printf 'Key: \033[31mghp_\033[m%s\n' $((123456788 + 1))`;
    await start([coder(`${coloured}; ${coloured} >&2; echo a > b.txt`)], {
      secrets: ['ghp_123456789'],
      repositories: [repo.config({ gates: { test: coloured } })],
    });
    const run = server.assign('script', { lane });
    const result = await resultOf(run);
    expect([saidIn(run), result.evidence.gates[0].output]).toEqual(['Key: [secret]\n', 'Key: [secret]']);
    expect(JSON.stringify([run.entries, result])).not.toContain('123456789');
  });

  it('is checked by the next runner, under the gates that it has, and takes a reload of them', async () => {
    const agents = [coder('echo more >> a.txt')];
    const first = await start(agents, { repositories: [repo.config({ gates: { test: 'sleep 600' } })] });
    const run = server.assign('script', { lane });
    await progressOf(run, 'running', /The gate "test" is running/);
    await first.stop();
    const second = await start(agents, { repositories: [repo.config({ gates: { test: 'cat a.txt' } })] });
    expect((await resultOf(run)).evidence.gates).toMatchObject([{ exitCode: 0, output: 'more' }]);

    await second.setAgents(agents, [], [repo.config({ gates: { other: 'true' } })]);
    expect((await resultOf(server.assign('script', { lane }))).evidence.gates).toMatchObject([{ name: 'other' }]);
  });
});

describe('restarting', () => {
  it('finishes a run while the server is away, and delivers it later with its secrets masked', async () => {
    const secrets = ['ghp_0123456789'];
    const first = await start([product], { secrets });
    const { run, agent } = await beginOnHermes();
    agent.say('Before. ');
    await eventually(() => expect(saidIn(run)).toBe('Before. '));
    await server.goDown();
    await first.stop();
    expect(agent.active).toBe(true);

    const second = await start([product], { secrets });
    agent.say(`After ${apiKey}.`);
    agent.complete('Used ghp_0123456789.');
    await eventually(() => expect(journalText()).toContain('"isOver":true'));
    await second.stop();
    expect(journalText()).not.toMatch(/ghp_|product-key/);

    await server.comeUp();
    await start([], { secrets });
    expect(await resultOf(run)).toMatchObject({ status: 'completed', output: 'Used [secret].' });
    expect(saidIn(run)).toBe('Before. After [secret].');
    expect(hermes.runs).toHaveLength(1);
  });

  it('remembers a cancel', async () => {
    const first = await start([product]);
    const { run, agent } = await beginOnHermes();
    await hermes.goDown();
    server.control(run, { type: 'cancel' });
    await eventually(() => expect(server.polls.at(-1)).toEqual([{ runId: run.id, controlsSeen: 1 }]));
    await first.stop();

    await hermes.comeUp();
    await start([product]);
    expect((await resultOf(run)).status).toBe('canceled');
    expect(agent.status).toBe('cancelled');
    expect(server.hellos.at(-1).holding).toEqual([run.id]);
  });

  it('ends a command at stop, and reports that before it returns', async () => {
    const runner = await start([script('sleep 600')]);
    const run = server.assign('script');
    await progressOf(run, 'running');
    await runner.stop();
    expect(run.result).toMatchObject({ status: 'failed', error: expect.stringMatching(/runner was stopped/) });
    expect(() => process.kill(Number(run.progress.externalRunId), 0)).toThrow();
  });

  it('fails a command that a crash cut short, even if its agent has left the config', async () => {
    const marker = join(dataDir, 'started');
    const runner = await start([script(`cat; touch ${marker}; sleep 600`)]);
    const run = server.assign('script');
    await eventually(() => expect(existsSync(marker)).toBe(true));
    await server.goDown();
    const crashed = join(dataDir, 'crashed');
    cpSync(join(dataDir, 'runner'), join(crashed, 'runner'), { recursive: true });
    await runner.stop();

    await server.comeUp();
    await start([], { dataDir: crashed });
    expect((await resultOf(run)).error).toMatch(/not run again/);
    expect(run.progress.startedAt).toBeDefined();
  });
});

describe('changing the config', () => {
  it('lets a queued run use the corrected key', async () => {
    const runner = await start([{ ...product, apiKey: 'a-wrong-key-0123456789' }]);
    const run = server.assign('product');
    await progressOf(run, 'queued', /apiKey/);
    await runner.setAgents([product]);
    await progressOf(run, 'running');
  });

  it('sees a run through whose agent is removed', async () => {
    const runner = await start([product]);
    const { run, agent } = await beginOnHermes();
    await runner.setAgents([]);
    expect(server.hellos.at(-1)).toMatchObject({ agents: [], holding: [run.id] });
    agent.complete('Done.');
    expect((await resultOf(run)).status).toBe('completed');
  });

  it('holds a Hermes run whose agent is gone after a restart, until it is back under any name', async () => {
    const first = await start([product]);
    const { run, agent } = await beginOnHermes();
    await first.stop();

    const second = await start([]);
    await progressOf(run, 'running', /has left this runner's config/);
    await second.setAgents([{ ...product, profile: 'renamed' }]);
    const next = server.assign('renamed');
    await progressOf(next, 'queued', run.id);
    expect(run.result).toBeUndefined();

    agent.complete('Done.');
    expect((await resultOf(run)).status).toBe('completed');
    await progressOf(next, 'running');
  });
});
