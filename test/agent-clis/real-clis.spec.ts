import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Isolation } from '#runner/processes';
import { ModelSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { GitRepository } from '../support/git-repository.js';
import { Product } from '../support/product.js';
import { CONFINED, describeInSandbox } from '../support/sandbox.js';
import { labelAdded, World } from '../support/world.js';
import { BIN_FOLDER, offlineAgents, usersHome } from './offline-agents.js';

const FIX = 'echo fixed > state && git commit -qam "Fix the state"';
const PATIENCE_MS = 200_000;

(BIN_FOLDER ? describeInSandbox : describe.skip)('the real coding CLIs, against a stub model', () => {
  let model, world, product, api, repository;
  const git = (...args) => repository.git(...args);

  beforeAll(async () => {
    model = await ModelSimulator.start();
    repository = new GitRepository({ state: 'broken\n', 'test.sh': 'grep -x fixed state\n' });
    world = await World.start({
      product: Product,
      idleAgents: 4,
      agents: offlineAgents(model.url).map((agent) => ({ ...agent, repositories: ['shop'] })),
      config: { repositories: [repository.config({ gates: { test: 'sh test.sh' } })] },
      env: { ...CONFINED, HOME: usersHome(model.url) },
    });
    world.github.addUser('stranger', { role: 'read' });
    ({ product, api } = world);
  });

  afterAll(async () => {
    await Promise.all([world?.close(), model?.close()]);
    repository?.remove();
  });

  const assign = async (agent, execution) =>
    (await api.createCard({ body: { title: `--fix it, ${agent}`, assignee: { agent }, execution } })).card;

  const endOf = (card) =>
    ended(async () => (await api.listRuns()).runs.findLast(({ triggerRef }) => triggerRef === card.ref));

  const ended = (find) =>
    eventually(async () => {
      const { id, status } = await find();
      expect(['completed', 'failed']).toContain(status);
      return (await api.getRun({ path: { id } })).run;
    }, PATIENCE_MS);

  const POST_TOOLS = { claude: 'mcp__parallax__post_message', codex: 'mcp__parallax.post_message' };

  it.each([
    ['claude', { model: 'claude-opus-5-6', turns: 3, costUsd: expect.closeTo(0.018, 6) }],
    ['codex', { model: 'stub-model', turns: 3 }],
    ['opencode', { model: 'stub/stub-model', turns: 3, costUsd: expect.closeTo(0.0036, 6) }],
    ['acp', { model: 'stub/stub-model' }],
  ])('%s takes a card to a verified commit, and posts through MCP on the way', async (agent, usage) => {
    const post = { tool: POST_TOOLS[agent] ?? 'parallax_post_message', input: { body: 'Half way' } };
    model.play(post, { shell: FIX }, { text: 'Fixed and committed.' });
    const contract = { expectedModel: usage.model, maxTurns: usage.turns };
    const run = await endOf(await assign(agent, { verify: ['auto'], contract }));

    expect(run).toMatchObject({ status: 'completed', error: null, usage });
    expect(run.receipt).toMatchObject({
      verdict: 'verified',
      commits: [{ subject: 'Fix the state' }],
      gates: [{ command: 'sh test.sh', exitCode: 0 }],
    });
    expect(git('show', `${run.receipt.lane.commit}:state`)).toBe('fixed');
    expect([git('show', 'main:state'), git('status', '--porcelain')]).toEqual(['broken', '']);
    const { messages } = await api.listMessages({ path: { name: agent } });
    expect(messages).toMatchObject([{ body: 'Half way', runId: run.id }]);
    expect(model.calls.at(-1).prompts.at(-1)).toContain(`--fix it, ${agent}`);
  });

  const lastRequest = () => model.requests.findLast(({ method }) => method === 'POST');

  // It prints "own server" only if a server that the agent starts is within its reach.
  const OWN_SERVER = `node -e 'const s = http.createServer((_, r) => r.end("own " + "server")).listen(0, "127.0.0.1", async () => { console.log(await (await fetch("http://127.0.0.1:" + s.address().port)).text()); process.exit(); })'`;
  const connectTo = (url) =>
    `bash -c 'exec 3<>/dev/tcp/127.0.0.1/${new URL(url).port}' 2>/dev/null && echo port reached || echo port unreachable`;

  it.each([
    ['subscriber', 'claude'],
    ['codex', 'codex'],
    ['opencode', 'opencode'],
    ['acp', 'opencode'],
  ])("%s works on a stranger's issue with the user's settings, and continues that session", async (profile, cli) => {
    const stage = await world.stage();
    const execution = { verify: ['auto'], session: 'item', lane: { repository: 'shop' } };
    for (const label of ['first', 'second'])
      await stage.route({
        name: label,
        agent: { profile },
        match: labelAdded(label),
        prompt: `The ${label} task`,
        execution,
      });
    const post = { tool: POST_TOOLS[cli] ?? 'parallax_post_message', input: { body: 'For a stranger' } };
    const shell = `${connectTo(world.github.url)}; ${OWN_SERVER}; command -v opencode; echo $FROM_SETTINGS; ${FIX}`;
    model.play(post, { shell }, { text: 'Fixed.' });
    const issue = stage.repo.openIssue({ title: 'Theirs', by: 'stranger' });
    issue.addLabel('first');
    const first = await ended(async () => (await stage.runs())[0]);

    expect(first).toMatchObject({ status: 'completed', error: null, verdict: 'verified' });
    expect(model.calls.at(-1).toolResults[1]).toMatch(/port unreachable[^]*own server/);
    expect(model.calls.at(-1).toolResults[1]).toContain(join(BIN_FOLDER, 'opencode'));
    if (cli === 'claude') expect(model.calls.at(-1).toolResults[1]).toContain('settings-were-read');
    expect(JSON.stringify(lastRequest().body)).toContain(`The rules for ${cli}.`);
    const { messages } = await api.listMessages({ path: { name: profile } });
    expect(messages).toContainEqual(expect.objectContaining({ body: 'For a stranger', runId: first.id }));
    expect(JSON.stringify(await api.listRunEvents({ path: { id: first.id } }))).not.toContain('The sandbox refused');

    model.play({ text: 'Nothing is left.' });
    issue.addLabel('second');
    expect(await ended(async () => (await stage.runs())[1])).toMatchObject({ status: 'completed' });
    expect(model.calls.at(-1).prompts.join()).toMatch(/The first task[^]*The second task/);
  });

  it.each([
    ['codex-login', { OPENAI_API_KEY: 'dummy-one' }, 'echo dummy-two | codex login --with-api-key', 'dummy-two'],
    ['opencode-login', { stub: { type: 'api', key: 'dummy-one' } }, 'opencode auth logout stub', '{}'],
  ])('%s reads its own login, and its changes to it last', async (agent, login, change, changed) => {
    const file = join(new Isolation(product.dataDir).loginFolder(agent), 'auth.json');
    writeFileSync(file, JSON.stringify(login));
    model.play({ shell: change }, { text: 'Changed.' });
    model.requests.length = 0;
    expect(await endOf(await assign(agent, {}))).toMatchObject({ status: 'completed', error: null });
    expect(model.requests.find(({ method }) => method === 'POST').headers.authorization).toBe('Bearer dummy-one');
    expect(readFileSync(file, 'utf8')).toContain(changed);
  });

  it.each([
    ['claude', ['Read', 'mcp__parallax__say_stuck'], 'mcp__parallax__'],
    ['opencode', ['read', 'parallax_say_stuck'], 'parallax_'],
  ])('%s may use only those of our tools that its contract lists', async (agent, allowedTools, prefix) => {
    const use = (name, input) => ({ tool: prefix + name, input });
    model.play(use('post_message', { body: 'Unlisted' }), use('say_stuck', { reason: 'No way' }), { text: 'Stuck.' });
    const run = await endOf(await assign(agent, { contract: { allowedTools } }));

    expect(run).toMatchObject({ status: 'completed', stuckReason: 'No way' });
    expect(JSON.stringify(await api.listMessages({ path: { name: agent } }))).not.toContain('Unlisted');
  });

  it.each([
    ['subscriber', 4 * 3600, 0],
    ['codex', 3 * 24 * 3600, 0],
    // OpenCode does not pass the time on, so its agent rests for 15 minutes.
    ['opencode', 900, 120_000],
    ['acp', 900, 120_000],
  ])("%s waits out its subscription's limit, and finishes what it began", async (agent, seconds, leewayMs) => {
    const limitedUntil = new Date(Math.ceil(Date.now() / 60_000) * 60_000 + seconds * 1000);
    model.play({ shell: 'echo fixed > state' }, { limitedUntil });
    const card = await assign(agent, { verify: ['auto'] });
    const { rest } = await eventually(async () => {
      const shown = (await api.listAgents()).agents.find(({ profile }) => profile === agent);
      expect(shown.status).toBe('resting');
      return shown;
    }, PATIENCE_MS);
    expect(Math.abs(Date.parse(rest.until) - limitedUntil.getTime())).toBeLessThanOrEqual(leewayMs);
    if (agent === 'subscriber') {
      await product.kill();
      await product.start();
    }

    model.script = ({ toolResults }) =>
      toolResults.some((result) => result.includes('Finish the fix'))
        ? { text: 'Committed.' }
        : { shell: 'git commit -am "Finish the fix"' };
    await api.resume({ body: { agentProfile: agent } });
    const run = await endOf(card);
    expect(run.status).toBe('completed');
    // Over ACP, OpenCode reports only the tokens of its last call.
    expect(run.usage.outputTokens).toBe(agent === 'acp' ? 100 : 300);
    expect(run.receipt).toMatchObject({ verdict: 'verified', commits: [{ subject: 'Finish the fix' }] });
    expect(JSON.stringify(model.calls.at(-1))).toContain(`--fix it, ${agent}`);
  });

  it.each([
    ['codex', 'reached', 'written'],
    ['offline', 'unreachable', 'written'],
    ['reader', 'unreachable', 'read-only'],
    ['unconfined', 'unreachable', 'written'],
    ['unconfined-online', 'reached', 'written'],
  ])("a command of the Codex agent %s finds another server's port %s, and its lane %s", async (agent, port, lane) => {
    const write = `(${FIX}) 2>/dev/null && echo lane written || echo lane read-only`;
    model.play({ shell: `${connectTo(world.github.url)}; ${write}` }, { text: 'Tried.' });
    await endOf(await assign(agent, {}));
    expect(model.calls.at(-1).toolResults).toEqual([expect.stringContaining(`port ${port}\nlane ${lane}`)]);
  });

  it('Claude Code is left to wait for a task in the background, for longer than a finished CLI may stay', async () => {
    const start = { tool: 'Bash', input: { command: 'sleep 14', run_in_background: true } };
    const moves = [start, { text: 'Waiting.' }, { text: 'The task is over.' }];
    model.script = () => moves.shift();
    const { id, status } = await endOf(await assign('subscriber', {}));
    expect([status, moves]).toEqual(['completed', []]);
    expect(JSON.stringify(await api.listRunEvents({ path: { id } }))).toContain('The task is over.');
  });

  it.each(
    ['claude', 'codex', 'opencode', 'acp'].flatMap((agent) => ['SIGTERM', 'SIGKILL'].map((signal) => [agent, signal])),
  )('%s goes on in its lane and session after %s, and its earlier tool is ended first', async (agent, signal) => {
    // The sandbox has pids of its own, so the tool is found by its text.
    const tool = `sleep 600.${randomInt(1e9)}`;
    const isToolAlive = () => spawnSync('pgrep', ['-xf', tool]).status === 0;
    model.play({ shell: 'echo fixed > state' }, { shell: tool }, { shell: tool });
    const contract = agent === 'claude' ? { maxCostUsd: 1 } : {};
    const card = await assign(agent, { verify: ['auto'], contract });
    await eventually(() => expect(isToolAlive()).toBe(true), PATIENCE_MS);
    const { id } = (await api.listRuns()).runs.find(({ triggerRef }) => triggerRef === card.ref);
    await product.stop(signal);

    let didOverlap = false;
    model.script = ({ prompts, toolResults }) => {
      if (!prompts.some((prompt) => prompt.includes('A restart'))) return { status: 400, error: 'From an orphan' };
      didOverlap ||= isToolAlive();
      const isDone = toolResults.some((result) => result.includes('Finish the fix'));
      return isDone ? { text: 'Committed.' } : { shell: 'git commit -am "Finish the fix"' };
    };
    await product.start();
    const run = await endOf(card);
    expect(run).toMatchObject({ id, status: 'completed' });
    expect(run.receipt).toMatchObject({ verdict: 'verified', commits: [{ subject: 'Finish the fix' }] });
    // The session holds the first attempt's prompt as well as the second's.
    const prompts = model.calls.at(-1).prompts.join('\n');
    expect([prompts.split('You are in a git checkout').length - 1, didOverlap]).toEqual([2, false]);
    if (agent === 'claude') expect(run.usage).toMatchObject({ turns: 4, costUsd: expect.closeTo(0.024, 6) });
  });
});
