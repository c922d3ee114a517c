import { existsSync, realpathSync } from 'node:fs';
import { eventually } from '../../../../../test/support/eventually.js';
import { writeFiles } from '../../../../../test/support/files.js';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { PlannedAgent } from '../../../../../test/support/planned-agent.js';
import { scratchFolder } from '../../../../../test/support/storage.js';
import { createExecutor, settlerOf } from '../registry.js';
import { acrossAttempts, MOST_RESUMPTIONS } from './across-attempts.js';

const served = (run) => Object.assign(run, { hasHeardFromServer: true });
const failed = (error) => ({ status: 'failed', error: expect.stringMatching(error) });
const HANGS = { commands: ['echo draft > draft'], hangs: true };

/** Stops the runner once the agent has used its tool, and returns the run as the next runner finds it. */
async function stoppedAtWork(agent, request = {}) {
  const run = served(new MemoryRun(request));
  const outcome = createExecutor(agent.config).execute(run);
  await eventually(() => expect(run.entries.filter(({ kind }) => kind === 'command')).toHaveLength(2));
  run.stop();
  expect(await outcome).toBe('detached');
  return served(run.afterCrash());
}

it('gives the next attempt only the turns and dollars that are left', async () => {
  const agent = new PlannedAgent('opencode').plan(HANGS, { commands: ['true', 'true'], hangs: true });
  const run = await stoppedAtWork(agent, { contract: { maxCostUsd: 0.025 } });
  expect(await createExecutor(agent.config).execute(run)).toMatchObject({
    ...failed(/maxCostUsd is 0.015/),
    usage: { costUsd: 0.03, turns: 3 },
  });
});

it('gives the next attempt only the time that is left', async () => {
  const agent = new PlannedAgent('codex').plan(HANGS, HANGS);
  const run = await stoppedAtWork(agent);
  const { earlierAttempts } = run.checkpoint;
  expect(earlierAttempts.secondsUsed).toBeGreaterThan(0);
  earlierAttempts.secondsUsed = 599.9;
  expect(await createExecutor(agent.config).execute(run)).toMatchObject(failed(/timed out after 600 s/));
});

it('stays in its folder when the agent has got another, and removes a scratch folder only at its end', async () => {
  const agent = new PlannedAgent('claude').plan(HANGS, { commands: ['cat draft'] });
  const run = await stoppedAtWork(agent);
  const { folder } = run.checkpoint.earlierAttempts.progress;
  const changed = { ...agent.config, cwd: scratchFolder(), model: 'newer' };
  expect(await createExecutor(changed).execute(run)).toMatchObject({ status: 'completed', usage: { model: 'newer' } });
  expect([run.entries.at(-2).message, existsSync(folder)]).toEqual(['draft\n', false]);
});

it('begins a new session when the stop came before the first was known', async () => {
  const agent = new PlannedAgent('claude').plan({ answer: 'Done.' });
  const first = served(new MemoryRun());
  const silent = { ...agent.config, command: ['sh', '-c', 'sleep 600'] };
  const outcome = createExecutor(silent).execute(first);
  await eventually(() => expect(first.checkpoint).toHaveProperty('leader'));
  first.stop();
  expect(await outcome).toBe('detached');
  expect(await createExecutor(agent.config).execute(served(first.afterCrash()))).toMatchObject({ output: 'Done.' });
  expect(agent.prompts).toEqual([expect.stringMatching(/^A restart.*\n\nFix the bug\.$/)]);
});

it('waits for its agent to come back to the config', async () => {
  const agent = new PlannedAgent('acp').plan(HANGS, { answer: 'Done.' });
  const run = await stoppedAtWork(agent);
  const settled = settlerOf('acp')(run);
  await eventually(() => expect(run.progress.reason).toMatch(/has left this runner's config/));
  run.isOutdated = true;
  run.wakeup.wake();
  expect(await settled).toBe('detached');
  run.isOutdated = false;
  expect(await createExecutor(agent.config).execute(run)).toMatchObject({ status: 'completed', output: 'Done.' });
});

it('is resumed a limited number of times', async () => {
  let attempts = 0;
  const execute = async () => ({ status: 'failed', error: 'Stopped.', interruption: { secondsUsed: ++attempts } });
  const executor = acrossAttempts({ concurrency: 1, resource: 'a', secrets: [], execute }, undefined);
  expect(await executor.execute(served(new MemoryRun()))).toEqual(failed(/resumed 10 times/));
  expect(attempts).toBe(MOST_RESUMPTIONS + 1);
});

describe("Claude Code's cost, after a crash", () => {
  const startedAt = '2027-01-02T10:00:00.000Z';
  const call = (id, timestamp) => ({
    type: 'assistant',
    timestamp,
    message: { id, usage: { input_tokens: 10_000, output_tokens: 1000 } },
  });
  const total = (totalCostUSD) => ({ type: 'cost-state', totalCostUSD });
  const earlierRun = [call('a', '2027-01-01T10:00:00.000Z'), total(7)];

  function resumeWith(records) {
    const agent = new PlannedAgent('claude').plan({});
    const lines = records?.map((record) => `${JSON.stringify(record)}\n`).join('');
    if (lines) writeFiles(agent.home, { '.claude/projects/lane/ses-1.jsonl': lines });
    const run = served(new MemoryRun({ contract: { maxCostUsd: 1 } }));
    const interruption = { sessionId: 'ses-1', folder: realpathSync(scratchFolder()), startedAt, secondsUsed: 1 };
    run.checkpoint = { interruption, usage: { inputTokens: 10_000 } };
    return { agent, outcome: createExecutor(agent.config).execute(run) };
  }

  it.each([
    ['its total', [...earlierRun, call('b', startedAt), call('b', startedAt), total(7.1)], 0.9, 0.11],
    ['an estimate, if it wrote no total', [...earlierRun, call('b', startedAt)], 0.775, undefined],
  ])("is taken from its session's file: %s", async (_name, records, left, costUsd) => {
    const { agent, outcome } = resumeWith(records);
    const { status, usage } = await outcome;
    expect([status, usage.costUsd, usage.turns]).toEqual(['completed', costUsd, 2]);
    expect(agent.args).toContain(`--max-budget-usd=${left}`);
  });

  it('fails a run with a cap when that file is lost', async () => {
    expect(await resumeWith(undefined).outcome).toMatchObject(failed(/could not be held to maxCostUsd/));
  });
});
