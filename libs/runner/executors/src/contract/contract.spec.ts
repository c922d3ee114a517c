import { HermesSimulator } from '#simulators';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { agentsSchema, createExecutor } from '../registry.js';
import { isModel, narrow } from './narrowing.js';

const apiKey = 'product-key-0123456789';
const anAgent = (executor, fields = {}) => ({
  profile: 'product',
  executor,
  ...(executor === 'hermes' ? { baseUrl: 'http://127.0.0.1:1', apiKey } : { command: ['true'] }),
  ...fields,
});

it.each([
  [
    { maxTurns: 5, maxCostUsd: 2 },
    { maxTurns: 9, maxCostUsd: 1 },
    { maxTurns: 5, maxCostUsd: 1 },
  ],
  [{ contextWindow: 9 }, { contextWindow: 1, maxTurns: 3 }, { contextWindow: 9, maxTurns: 3 }],
  [{ deniedTools: ['a'] }, { deniedTools: [] }, { deniedTools: ['a'] }],
  [{ allowedTools: ['Read'] }, { allowedTools: ['Bash', 'Read(a) Bash(b)'] }, { allowedTools: [] }],
  [{ allowedTools: ['Bash(git *)'] }, { allowedTools: ['Bash'] }, { allowedTools: ['Bash(git *)'] }],
])('%j narrowed by %j is %j', (own, asked, both) => {
  expect(narrow(own, asked)).toEqual(both);
});

it.each([
  ['claude-*-5', 'Claude-Opus-5', true],
  ['gpt-5', 'openai/gpt-5', true],
  ['gpt-5', 'gpt-5-mini', false],
  ['gpt-5.1', 'gpt-511', false],
  ['openai/*', 'azure/gpt-5', false],
  ['ab*ba', 'aba', false],
])('the pattern %s and the model %s fit: %s', (expected, model, fits) => {
  expect(isModel(expected, model)).toBe(fits);
});

it.each([
  ['command', { expectedModel: 'big' }],
  ['hermes', { maxCostUsd: 1 }],
  ['codex', { maxCostUsd: 1 }],
  ['codex', { allowedTools: [] }],
  ['opencode', { contextWindow: 1 }],
  ['acp', { deniedTools: ['execute'] }],
])('%s refuses %j, in the config and in a run, before anything starts', async (name, contract) => {
  const [limit] = Object.keys(contract);
  const reason = expect.stringMatching(`"${name}" executor .* ${limit}`);
  expect(agentsSchema.safeParse([anAgent(name, { contract })]).error?.issues).toMatchObject([
    { path: [0, 'contract', limit], message: reason },
  ]);
  const [executor, run] = [createExecutor(anAgent(name)), new MemoryRun({ contract })];
  expect(executor.refusalOf(run.request)).toEqual(reason);
  expect(await executor.execute(run)).toEqual({ status: 'failed', error: reason });
  expect(run.checkpoint).toBeNull();
});

it.each([
  ['claude', { maxMegabytes: 1 }, /maxMegabytes/],
  ['claude', { expectedModel: 'small' }, /"small", and the agent's is "big-\*"/],
  ['opencode', { deniedTools: ['Bash(rm *)'] }, /no tool "Bash\(rm \*\)"/],
])('%s refuses a run with %j', (name, contract, reason) => {
  const executor = createExecutor(anAgent(name, { contract: { expectedModel: 'big-*' } }));
  expect(executor.refusalOf(new MemoryRun({ contract }).request)).toMatch(reason);
  expect(executor.refusalOf(new MemoryRun({ contract: { expectedModel: 'big-2' } }).request)).toBeUndefined();
});

it("tells in the config of a tool that OpenCode's contract cannot name", () => {
  const { error } = agentsSchema.safeParse([anAgent('opencode', { contract: { deniedTools: ['Bash'] } })]);
  expect(error?.issues).toMatchObject([{ path: [0, 'contract'], message: expect.stringMatching(/no tool "Bash"/) }]);
});

it.each(['B', 'C'])('a Hermes run of dialect %s is stopped on the wrong model', async (dialect) => {
  const hermes = await HermesSimulator.start({ dialect, profiles: { product: { apiKey, model: 'real/model' } } });
  const executor = createExecutor(anAgent('hermes', { baseUrl: hermes.baseUrl('product') }));
  const runOn = (expectedModel) => executor.execute(new MemoryRun({ contract: { expectedModel } }));
  try {
    expect(await runOn('other')).toMatchObject({ status: 'failed', error: expect.stringMatching(/"real\/model"/) });
    expect(hermes.runs[0].status).toBe('cancelled');
    hermes.behaviour = (agent) => agent.complete('Done.');
    expect(await runOn('real/*')).toMatchObject({ status: 'completed' });
  } finally {
    await hermes.close();
  }
});
