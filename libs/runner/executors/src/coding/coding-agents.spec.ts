import { execSync, spawn } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { processTable } from '#runner/processes';
import { eventually } from '../../../../../test/support/eventually.js';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { scratchFolder } from '../../../../../test/support/storage.js';
import { createExecutor, settlerOf } from '../registry.js';

const FAKES = resolve('test/support/fake-agents');

let home;
beforeEach(() => (home = realpathSync(scratchFolder())));

function begin(executor, plan, request = {}, { env = {}, ...agent } = {}) {
  const command = [process.execPath, join(FAKES, executor === 'acp' ? 'acp.js' : 'cli.js'), executor];
  const made = createExecutor({ profile: 'coder', executor, command, env: { HOME: home, ...env }, ...agent });
  const run = Object.assign(new MemoryRun({ prompt: JSON.stringify(plan), ...request }), { secrets: made.secrets });
  return { run, outcome: made.execute(run) };
}

const execute = (...args) => begin(...args).outcome;
const written = (name) => JSON.parse(readFileSync(join(home, name), 'utf8'));
const failed = (error) => ({ status: 'failed', error: expect.stringMatching(error) });
const isAlive = async (pid) => (await processTable.find(pid))?.isZombie === false;
const toolEntries = (run) => run.entries.filter(({ kind }) => kind === 'command').map(({ message }) => message);

async function expectGone(pids = written('pids')) {
  expect(await Promise.all(pids.map(isAlive))).toEqual([false, false]);
}

const TOKENS = { inputTokens: 2000, outputTokens: 200, totalTokens: 2200 };

describe.each([
  ['claude', { ...TOKENS, model: 'large', turns: 2, costUsd: 0.02 }],
  ['codex', { ...TOKENS, model: 'large', turns: 2 }],
  ['opencode', { ...TOKENS, model: 'stub/large', turns: 2, costUsd: 0.02 }],
  ['acp', { ...TOKENS, model: 'large', costUsd: 0.02 }],
])('%s', (executor, usage) => {
  it('works in its lane, and counts only its own share of a session that it continues', async () => {
    const plan = { commands: ['pwd'], answer: 'Fixed\u2028it 🙂' };
    const request = { cwd: home, model: 'large', contract: { expectedModel: 'LAR*' } };
    const first = begin(executor, plan, request, { cwd: '/', model: 'small' });
    expect(await first.outcome).toEqual({ status: 'completed', output: plan.answer, usage });
    expect(toolEntries(first.run)).toEqual(['pwd', `${home}\n`]);

    const { sessionId } = first.run.progress;
    const second = begin(executor, plan, { ...request, sessionId });
    expect(await second.outcome).toEqual({ status: 'completed', output: plan.answer, usage });
    expect(second.run.progress.sessionId).toMatch(sessionId);
    expect(second.run.said.trim()).toBe(plan.answer);
  });

  it('begins a new session for one that is gone, in an empty folder that it then removes', async () => {
    const { run, outcome } = begin(executor, { commands: ['ls -A; pwd'] }, { sessionId: 'ses-gone' });
    expect(await outcome).toMatchObject({ status: 'completed' });
    expect(run.progress.sessionId).toMatch(/^ses-\d+$/);
    expect(run.entries).toContainEqual(expect.objectContaining({ message: expect.stringMatching(/a new one/) }));
    const folder = toolEntries(run).at(-1);
    expect(folder).toMatch(/^\/.*parallax-run-\w+\n$/);
    expect(existsSync(folder.trim())).toBe(false);
  });

  it("has its run's key in its environment, and not in its arguments", async () => {
    const request = { runKey: 'key-of-the-run', serverUrl: 'http://127.0.0.1:1' };
    const commands = ['echo $PARALLAX_RUN_KEY $PARALLAX_SERVER_URL', 'ps -ww -o args= -p $PPID'];
    const { run, outcome } = begin(executor, { commands }, request);
    await outcome;
    const [, variables, , args] = toolEntries(run);
    expect([variables, args]).toEqual(['key-of-the-run http://127.0.0.1:1\n', expect.stringContaining(FAKES)]);
    expect(args).not.toContain(request.runKey);
  });

  it('gets only the allowed variables, and has its keys masked', async () => {
    const before = process.env;
    process.env = {
      PATH: before.PATH,
      AWS_SECRET_ACCESS_KEY: 'of-the-runner',
      ANTHROPIC_MODEL: 'of-claude',
      TZ: 'UTC',
    };
    const plan = { commands: ['env'], answer: 'It is sk-0123456789.' };
    const { run, outcome } = begin(executor, plan, {}, { env: { MY_API_KEY: 'sk-0123456789' } });
    expect((await outcome.finally(() => (process.env = before))).output).toBe('It is [secret].');
    const seen = toolEntries(run)[1].split('\n');
    expect(seen).toEqual(expect.arrayContaining(['TZ=UTC', 'MY_API_KEY=[secret]', 'PARALLAX_AGENT=product']));
    expect(seen.includes('ANTHROPIC_MODEL=of-claude')).toBe(executor === 'claude');
    expect(JSON.stringify(run.entries)).not.toMatch(/of-the-runner|sk-0123/);
  });

  it('fails for an API error, or an exit without an answer, though the exit code is 0', async () => {
    expect(await execute(executor, { error: 'Overloaded' })).toMatchObject(failed(/failed: .*Overloaded/));
    expect(await execute(executor, { quits: true })).toMatchObject(failed(/exited (without|before)/));
  });

  it('is canceled with the tools that left its process group', async () => {
    const { run, outcome } = begin(executor, { hangs: true });
    await eventually(() => written('pids'));
    run.cancel();
    expect(await outcome).toMatchObject({ status: 'canceled' });
    expect(await outcome).not.toHaveProperty('agentCompleted');
    await expectGone();
  });

  it('says so when it finishes its work after a cancel', async () => {
    const { run, outcome } = begin(executor, { outlasts: true });
    await eventually(() => written('waiting'));
    run.cancel();
    expect(await outcome).toMatchObject({ status: 'canceled', agentCompleted: true, output: 'OK' });
  });

  it("ends at the agent's own timeout, whatever the run asks for", async () => {
    const { run, outcome } = begin(executor, { hangs: true }, {}, { contract: { timeoutSeconds: 0.2 } });
    expect(await outcome).toMatchObject(failed(/timed out after 0.2 s/));
    expect(await isAlive(run.checkpoint.leader.pid)).toBe(false);
  });

  it('is stopped on the wrong model', async () => {
    const agent = { contract: { expectedModel: 'big' }, env: { FAKE_MODEL: 'cheap' } };
    expect(await execute(executor, { hangs: true }, { contract: { expectedModel: '*' } }, agent)).toMatchObject({
      ...failed(/model "(stub\/)?cheap", and expectedModel is "big"/),
      usage: { model: expect.stringMatching(/cheap/) },
    });
    // An ACP agent names its model before it is prompted.
    await (executor === 'acp' ? expect(existsSync(join(home, 'pids'))).toBe(false) : expectGone());
  });

  it('has what a killed runner left ended, tools included', async () => {
    const run = new MemoryRun();
    const options = { detached: true, env: { PATH: process.env.PATH, PARALLAX_RUN_ID: run.request.runId } };
    const pids = [1, 2].map(() => spawn('sleep', ['600'], options).pid);
    run.checkpoint = { leader: await processTable.find(pids[0]) };
    run.cancel();
    expect(await settlerOf(executor)(run)).toEqual({ status: 'canceled' });
    await expectGone(pids);
  });
});

it.each([
  ['claude', { maxTurns: 1 }, /more turns than maxTurns, which is 1/],
  ['codex', { maxTurns: 1 }, /more turns than maxTurns/],
  ['opencode', { maxTurns: 1 }, /more turns than maxTurns/],
  ['opencode', { maxCostUsd: 0.015 }, /cost \$0.02, and maxCostUsd is 0.015/],
  ['codex', { contextWindow: 400_000 }, /window is 200000 tokens/],
  ['claude', { deniedTools: ['Bash'] }, /"Bash", which is in deniedTools/],
  ['opencode', { allowedTools: ['read'] }, /"bash", which is not in allowedTools/],
])('%s is stopped when it carries on past %j', async (executor, contract, error) => {
  const plan = { commands: ['true', 'true'], hangs: true };
  expect(await execute(executor, plan, { contract })).toMatchObject(failed(error));
  await expectGone();
});

it.each([
  ['claude', { contextWindow: 400_000 }, {}, /window is 200000 tokens/],
  ['acp', { contextWindow: 400_000 }, {}, /window is 200000 tokens/],
  ...['codex', 'opencode', 'acp'].map((name) => [name, { expectedModel: '*' }, { FAKE_IS_SECRETIVE: '1' }, /learnt/]),
])('%s cannot complete under %j with %j', async (executor, contract, env, error) => {
  expect(await execute(executor, {}, { contract }, { env })).toMatchObject(failed(error));
});

it('ends a CLI that stays alive after its result, and keeps that result', async () => {
  const lingering = (executor, plan) => execute(executor, { ...plan, lingers: true }, { timeoutSeconds: 3600 });
  const executors = ['claude', 'codex', 'opencode'];
  const outcomes = await Promise.all(
    executors.flatMap((executor) => [
      lingering(executor, { answer: 'Done.' }),
      lingering(executor, { error: 'Overloaded' }),
    ]),
  );
  expect(outcomes).toMatchObject(
    executors.flatMap(() => [{ status: 'completed', output: 'Done.' }, failed(/Overloaded/)]),
  );
  await expectGone();
});

it('is known to have finished when its breach shows only at its end', async () => {
  const outcome = await execute('codex', {}, { contract: { expectedModel: '*' } }, { env: { FAKE_IS_SECRETIVE: '1' } });
  expect(outcome).toMatchObject({ ...failed(/learnt/), agentCompleted: true });
});

it('passes the narrowed contract on to Claude Code, after the arguments of the config', async () => {
  const own = { maxTurns: 5, maxCostUsd: 1, allowedTools: ['Bash', 'Read'], deniedTools: ['Bash(rm *)'] };
  const contract = { maxTurns: 50, maxCostUsd: 0.5, allowedTools: ['Bash(git *)', 'Edit'], deniedTools: ['--evil'] };
  await execute('claude', {}, { contract }, { contract: own, args: ['--max-turns=99'] });
  expect(written('launch').args.slice(3)).toEqual([
    '--max-turns=99',
    '--permission-mode=dontAsk',
    '--tools=Bash',
    '--allowedTools=Bash(git *)',
    '--strict-mcp-config',
    '--setting-sources=user',
    '--disallowedTools=Bash(rm *)',
    '--disallowedTools=--evil',
    '--max-turns=5',
    '--max-budget-usd=0.5',
  ]);
});

it("adds denials to OpenCode's permissions, and continues no session from another folder", async () => {
  const env = { OPENCODE_PERMISSION: '{"bash":"allow","*":"allow"}' };
  const first = begin('opencode', {}, { contract: { deniedTools: ['bash'] } }, { env });
  await first.outcome;
  expect(written('launch').env.OPENCODE_PERMISSION).toBe('{"*":"allow","bash":"deny","task":"deny"}');
  const { sessionId } = first.run.progress;
  const second = begin('opencode', {}, { cwd: home, sessionId });
  expect(await second.outcome).toMatchObject({ status: 'completed' });
  expect(second.run.progress.sessionId).not.toBe(sessionId);
});

it('opens to Codex the git folders of its own worktree, and nothing outside a lane', async () => {
  const git = 'git -c user.name=a -c user.email=a@example.com';
  execSync(`git init -q r && cd r && ${git} commit -q --allow-empty -m a && git worktree add -q ../lane`, {
    cwd: home,
  });
  await execute('codex', {}, {}, { cwd: join(home, 'lane') });
  const opened = written('launch').args.flatMap((arg) => /^--add-dir=.*\/r\/\.git(.*)/.exec(arg)?.[1] ?? []);
  expect(opened).toEqual(['/worktrees/lane', '']);
  await execute('codex', {}, { cwd: join(home, 'lane') });
  expect(written('launch').args.filter((arg) => arg.startsWith('--add-dir'))).toEqual([`--add-dir=${home}/lane/.git`]);
});

it('remembers what a session cost, for an ACP agent that does not tell when it loads one', async () => {
  const command = [process.execPath, join(FAKES, 'acp.js')];
  const env = { HOME: home, FAKE_IS_SECRETIVE: '1' };
  const executor = createExecutor({ profile: 'coder', executor: 'acp', command, env });
  const first = new MemoryRun();
  await executor.execute(first);
  const { sessionId } = first.progress;
  expect((await executor.execute(new MemoryRun({ sessionId }))).usage.costUsd).toBe(0.01);
  expect((await execute('acp', {}, { sessionId }, { env })).usage.costUsd).toBeUndefined();
});

describe("an ACP agent's permission requests", () => {
  const approvalOf = (run, command) =>
    eventually(() => {
      expect(run.progress).toMatchObject({ status: 'awaiting_approval', approval: { command } });
      return run.progress.approval;
    });

  it("are approvals, during which the run's clock stands still", async () => {
    const { run, outcome } = begin('acp', { asks: true, commands: ['echo one', 'echo two'] });
    const first = await approvalOf(run, 'echo one');
    expect(first).toMatchObject({ description: 'Run it', choices: ['once', 'deny'] });

    const { now } = Date;
    Date.now = () => now() + 2 * run.request.timeoutSeconds * 1000;
    try {
      run.answer(first.id, 'once');
      run.answer((await approvalOf(run, 'echo two')).id, 'deny');
      expect(await outcome).toMatchObject({ status: 'completed' });
    } finally {
      Date.now = now;
    }
    expect(toolEntries(run)).toEqual(['echo one', 'one\n']);
  });

  it.each([
    [{ kind: 'other', title: 'mcp__parallax__post_message' }, 'completed'],
    [{ kind: 'other', title: 'parallax_post_message' }, 'completed'],
    [{ kind: 'other', title: 'parallax_wipe_disk' }, 'failed'],
    [{ kind: 'execute', title: 'mcp__parallax__post_message' }, 'failed'],
  ])("need no person only for Parallax's own tools: %j", async (tool, status) => {
    const request = { approvalTimeoutSeconds: 0.05, cwd: home };
    expect(await execute('acp', { asks: true, tool, commands: ['touch it'] }, request)).toMatchObject({ status });
    expect(existsSync(join(home, 'it'))).toBe(status === 'completed');
  });

  it('fail the run when they expire', async () => {
    const request = { approvalTimeoutSeconds: 0.05, cwd: home };
    expect(await execute('acp', { asks: true, commands: ['touch it'] }, request)).toMatchObject(
      failed(/approval of `touch it` expired/),
    );
    expect(existsSync(join(home, 'it'))).toBe(false);
  });
});
