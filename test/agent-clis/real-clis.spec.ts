import { execFileSync, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { ModelSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { Product } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { BIN_FOLDER, offlineAgents } from './offline-agents.js';

const FIX = 'echo fixed > state && git commit -qam "Fix the state"';
const PATIENCE_MS = 200_000;

(BIN_FOLDER ? describe : describe.skip)('the real coding CLIs, against a stub model', () => {
  let model, product, api, repository;
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Ann', '-c', 'user.email=ann@example.com', ...args], {
      cwd: repository,
      encoding: 'utf8',
    }).trim();

  beforeAll(async () => {
    model = await ModelSimulator.start();
    repository = writeFiles(scratchFolder(), { state: 'broken\n', 'test.sh': 'grep -x fixed state\n' });
    git('init', '-qb', 'main');
    git('add', '.');
    git('commit', '-qm', 'Begin');
    const agents = Object.values(offlineAgents(model.url)).map((agent) => ({ ...agent, repositories: ['shop'] }));
    const repositories = [{ name: 'shop', path: repository, gates: { test: 'sh test.sh' } }];
    product = await Product.start({ config: { agents, repositories } });
    api = product.api;
  });

  afterAll(() => Promise.all([product?.stop(), model?.close()]));

  const assign = async (agent, execution) =>
    (await api.createCard({ body: { title: `--fix it, ${agent}`, assignee: { agent }, execution } })).card;

  const endOf = (card) =>
    eventually(async () => {
      const { id, status } = (await api.listRuns()).runs.findLast(({ triggerRef }) => triggerRef === card.ref);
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
    ['codex', 'unreachable'],
    ['online', 'reached'],
  ])("a command of %s finds the stub's port %s", async (agent, expected) => {
    const connect = `bash -c 'exec 3<>/dev/tcp/127.0.0.1/${new URL(model.url).port}'`;
    model.play({ shell: `${connect} 2>/dev/null && echo port reached || echo port unreachable` }, { text: 'Tried.' });
    await endOf(await assign(agent, {}));
    expect(model.calls.at(-1).toolResults).toEqual([expect.stringContaining(`port ${expected}`)]);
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
    // Codex's sandbox has pids of its own, so the tool is found by its text.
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
