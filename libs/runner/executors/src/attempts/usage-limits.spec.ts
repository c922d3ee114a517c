import { join, resolve } from 'node:path';
import { eventually } from '../../../../../test/support/eventually.js';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { scratchFolder } from '../../../../../test/support/storage.js';
import { createExecutor, settlerOf } from '../registry.js';
import { MOST_LIMIT_WAITS, acrossAttempts } from './across-attempts.js';

const LIMIT = 'Claude AI usage limit reached|1798902000';
const served = (request = {}, limitWaitsEnded = 0) => Object.assign(new MemoryRun(request), { limitWaitsEnded });
const waiting = (run) => eventually(() => (expect(run.progress).toHaveProperty('limit'), run.progress));

describe.each(['claude', 'codex', 'opencode', 'acp'])('%s', (executor) => {
  function begin(plan) {
    const fake = join(resolve('test/support/fake-agents'), executor === 'acp' ? 'acp.js' : 'cli.js');
    const command = [process.execPath, fake, executor];
    const run = served({ prompt: JSON.stringify(plan) });
    return {
      run,
      outcome: createExecutor({ profile: 'coder', executor, command, env: { HOME: scratchFolder() } }).execute(run),
    };
  }

  it('waits at a limit, also while its agent is removed, and ends if it is canceled', async () => {
    const { run, outcome } = begin({ error: LIMIT });
    expect(await waiting(run)).toMatchObject({
      status: 'queued',
      limit: { nth: 1, resetsAt: '2027-01-02T15:00:00.000Z' },
    });
    const orphan = run.afterCrash();
    const settled = settlerOf(executor)(orphan);
    await eventually(() => expect(orphan.progress.reason).toMatch(/Put it back/));
    orphan.cancel();
    expect(await settled).toMatchObject({ status: 'canceled' });
    run.cancel();
    expect(await outcome).toMatchObject({ status: 'canceled' });
  });

  it("does not take a tool's output or an answer for a limit", async () => {
    const commands = [`echo '${LIMIT}'`];
    expect(await begin({ commands, answer: LIMIT }).outcome).toMatchObject({ status: 'completed', output: LIMIT });
    expect(await begin({ commands, error: 'Overloaded' }).outcome).toMatchObject({ status: 'failed' });
  });
});

it("does not take a command's log for a limit", async () => {
  const command = ['sh', '-c', `echo '${LIMIT}' >&2; exit 1`];
  const outcome = await createExecutor({ profile: 'tests', executor: 'command', command }).execute(served());
  expect(outcome).toMatchObject({ status: 'failed', error: expect.stringContaining(LIMIT) });
});

/** An agent that meets a limit at every attempt, each of which uses that much. */
function alwaysLimited(usage, contract = undefined) {
  const requests = [];
  const execute = async (run) => {
    requests.push(run.request);
    run.report({ status: 'running', sessionId: 'ses-1' });
    return { status: 'failed', error: LIMIT, limit: { message: LIMIT }, usage };
  };
  return { requests, executor: acrossAttempts({ concurrency: 1, resource: 'a', secrets: [], execute }, contract) };
}

it('fails a run that has waited as often as it may', async () => {
  const { requests, executor } = alwaysLimited(undefined);
  expect(await executor.execute(served({}, Infinity))).toEqual({
    status: 'failed',
    error: expect.stringContaining('200 times'),
  });
  expect(requests).toHaveLength(MOST_LIMIT_WAITS + 1);
  expect(requests.at(-1)).toMatchObject({ prompt: 'Fix the bug.', sessionId: null });
});

it("continues the session of an attempt that did work, and holds all attempts together to the contract's caps", async () => {
  const { requests, executor } = alwaysLimited({ outputTokens: 10, costUsd: 2, turns: 3 }, { maxCostUsd: 5 });
  expect(await executor.execute(served({ contract: { maxTurns: 20 } }, Infinity))).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('contract leaves nothing'),
    usage: { outputTokens: 30, costUsd: 6, turns: 9 },
  });
  const prompt = expect.stringMatching(/^A usage limit interrupted[^\n]*\n\nFix the bug\.$/);
  expect(requests.slice(1)).toMatchObject([
    { prompt, sessionId: 'ses-1', contract: { maxCostUsd: 3, maxTurns: 17 } },
    { prompt, sessionId: 'ses-1', contract: { maxCostUsd: 1, maxTurns: 14 } },
  ]);
});

it('fails at once with no server to end the wait, as in a smoke run', async () => {
  expect(await alwaysLimited(undefined).executor.execute(new MemoryRun())).toEqual({ status: 'failed', error: LIMIT });
});
