import { resolve } from 'node:path';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { scratchFolder } from '../../../../../test/support/storage.js';
import { agentsSchema, createExecutor } from '../registry.js';
import { codingEnvironment, secretsOf } from './environment.js';

const KEYS = { ANTHROPIC_API_KEY: 'sk-ant-0123456789', CODEX_API_KEY: 'sk-codex-0123456789' };
const AWS = { AWS_REGION: 'eu-west-1', AWS_BEARER_TOKEN_BEDROCK: 'bedrock-0123456789' };
const GOOGLE = { CLOUD_ML_REGION: 'global', GOOGLE_APPLICATION_CREDENTIALS: '/etc/dummy.json' };

const before = process.env;
beforeEach(() => (process.env = { ...KEYS, ...AWS, ...GOOGLE }));
afterEach(() => (process.env = before));

it.each([
  ['claude', 'ANTHROPIC_API_KEY'],
  ['codex', 'CODEX_API_KEY'],
])('%s gets %s only from its own env, and says so when it is not signed in', async (executor, name) => {
  expect(codingEnvironment({ executor })).toEqual({});
  expect(secretsOf({ executor })).toEqual([KEYS[name]]);
  expect(codingEnvironment({ executor, env: { [name]: 'its-own' } })).toEqual({ [name]: 'its-own' });

  const command = [process.execPath, resolve('test/support/fake-agents/cli.js'), executor];
  const run = new MemoryRun({ prompt: JSON.stringify({ error: 'Not logged in' }) });
  const agent = { profile: 'coder', executor, command, env: { HOME: scratchFolder() } };
  expect((await createExecutor(agent).execute(run)).error).toContain(`add env: { ${name}: '\${${name}}' }`);
});

it.each([
  ['CLAUDE_CODE_USE_BEDROCK', AWS],
  ['CLAUDE_CODE_USE_VERTEX', GOOGLE],
])("%s passes, with that cloud's variables and no other's", (name, variables) => {
  process.env[name] = '1';
  expect(codingEnvironment({ executor: 'claude' })).toEqual({ [name]: '1', ...variables });
  expect(codingEnvironment({ executor: 'codex' })).toEqual({});
});

it.each([
  ['read-only', true, false],
  ['danger-full-access', false, false],
  ['read-only', false, true],
  ['danger-full-access', undefined, true],
  [undefined, true, true],
])('Codex with the sandbox %s takes network: %s: %s', (sandbox, network, isTaken) =>
  expect(agentsSchema.safeParse([{ profile: 'coder', executor: 'codex', sandbox, network }]).success).toBe(isTaken),
);
