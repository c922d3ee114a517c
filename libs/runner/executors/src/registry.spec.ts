import { agentsSchema } from './registry.js';

const hermes = { profile: 'product', executor: 'hermes', baseUrl: 'http://127.0.0.1:8642/p/product', apiKey: 'key' };
const command = { profile: 'script', executor: 'command', command: ['node', 'agent.js'] };

it('accepts both kinds of agent, and reads the numbers that YAML makes as text', () => {
  const agents = agentsSchema.parse([hermes, { ...command, command: ['sleep', 5], env: { DEBUG: true } }]);
  expect(agents).toEqual([hermes, { ...command, command: ['sleep', '5'], env: { DEBUG: 'true' } }]);
});

it.each([
  { name: 'an unknown field', agents: [{ ...hermes, concurrency: 2 }], path: [0], code: 'unrecognized_keys' },
  {
    name: 'an unknown executor',
    agents: [{ ...hermes, executor: 'x' }],
    path: [0, 'executor'],
    says: 'hermes, command',
  },
  { name: 'a blank profile', agents: [{ ...command, profile: ' ' }], path: [0, 'profile'], says: 'blank' },
  { name: 'a repeated profile', agents: [command, command], path: [1, 'profile'], says: 'earlier agent' },
  { name: 'a URL without a scheme', agents: [{ ...hermes, baseUrl: 'localhost:8642' }], path: [0, 'baseUrl'] },
  { name: 'a URL that is none', agents: [{ ...hermes, baseUrl: 'not a url' }], path: [0, 'baseUrl'] },
  { name: 'a URL with a password', agents: [{ ...hermes, baseUrl: 'http://a:b@localhost' }], path: [0, 'baseUrl'] },
  { name: 'a blank key', agents: [{ ...hermes, apiKey: '' }], path: [0, 'apiKey'], says: 'API_SERVER_KEY' },
  { name: 'a shell line', agents: [{ ...command, command: 'node agent.js' }], path: [0, 'command'], says: 'no shell' },
  { name: 'an empty command', agents: [{ ...command, command: [] }], path: [0, 'command'], says: 'program' },
  { name: 'no concurrency', agents: [{ ...command, concurrency: 0 }], path: [0, 'concurrency'] },
  {
    name: 'two names for one Hermes profile',
    agents: [hermes, { ...hermes, profile: 'twin', baseUrl: 'http://localhost:8642/p/product/' }],
    path: [1, 'baseUrl'],
    says: '"product"',
  },
])('refuses $name', ({ agents, path, code = expect.any(String), says = '' }) => {
  expect(agentsSchema.safeParse(agents).error?.issues).toEqual([
    expect.objectContaining({ path, code, message: expect.stringContaining(says) }),
  ]);
});
