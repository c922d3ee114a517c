import { writeFiles } from '../../../../test/support/files.js';
import { scratchFolder } from '../../../../test/support/storage.js';
import { findHermesProfiles, hermesHome } from './hermes-install.js';

const profilesOf = (files) => findHermesProfiles(writeFiles(scratchFolder(), files));

const ROOT = { '.env': 'API_SERVER_KEY=root\nAPI_SERVER_HOST=0.0.0.0\nAPI_SERVER_PORT=9000' };
const [PREFIXED, OWN] = ['http://127.0.0.1:9000/p/dev', 'http://127.0.0.1:9001'];
const WITH_PORT = { 'profiles/dev/.env': 'API_SERVER_ENABLED=true\nAPI_SERVER_PORT=9001' };

it.each([
  ['has no listener', { 'profiles/dev/SOUL.md': '' }, [PREFIXED]],
  ["has the default profile's port, from cloning", { 'profiles/dev/.env': 'API_SERVER_PORT=9000' }, [PREFIXED]],
  ['has a port', WITH_PORT, [OWN, PREFIXED]],
  [
    'has a port in its config',
    { 'profiles/dev/config.yaml': 'platforms: { api_server: { port: 9001 } }' },
    [OWN, PREFIXED],
  ],
  ['is multiplexed', { ...WITH_PORT, 'config.yaml': 'gateway:\r\n  multiplex_profiles: True\r\n' }, [PREFIXED, OWN]],
  ['is being served', { ...WITH_PORT, 'gateway_state.json': '{"served_profiles":["default","dev"]}' }, [PREFIXED, OWN]],
  ['stands alone', { ...WITH_PORT, 'profiles/dev/config.yaml': 'gateway: { standalone: true }' }, [OWN]],
])('knows where to look for a profile that %s', (_, files, addresses) => {
  expect(profilesOf({ ...ROOT, ...files })).toMatchObject([
    { name: 'default', key: 'root', addresses: ['http://127.0.0.1:9000'] },
    { name: 'dev', key: undefined, addresses },
  ]);
});

it('looks on the usual port for a named profile that has only a key, unless the default profile listens there', () => {
  const dev = { 'profiles/dev/.env': 'API_SERVER_KEY=own' };
  const usual = 'http://127.0.0.1:8642';
  expect(profilesOf(dev).at(-1).addresses).toEqual([usual, `${usual}/p/dev`]);
  expect(profilesOf({ ...dev, '.env': 'API_SERVER_KEY=root' }).at(-1).addresses).toEqual([`${usual}/p/dev`]);
});

it("gives each profile without a port a free one of its own, and not that of Hermes' webhooks", () => {
  const files = { 'profiles/a/.env': '', 'profiles/b/.env': 'API_SERVER_PORT=8645', 'profiles/c/.env': '' };
  const [a, , c] = profilesOf(files);
  expect([a.freePort, c.freePort]).toEqual([8643, 8646]);
});

it('takes a key from .env before config.yaml, and keeps one of digits whole', () => {
  const config = 'gateway: { api_server: { key: 012345678901234567890123 } }';
  const files = {
    'profiles/a/config.yaml': config,
    'profiles/b/config.yaml': config,
    'profiles/b/.env': 'API_SERVER_KEY=own',
  };
  expect(profilesOf(files).map(({ key }) => key)).toEqual(['012345678901234567890123', 'own']);
});

it('passes over what is no profile, and reports a file that it cannot read', () => {
  const files = {
    'profiles/notes/todo.txt': '',
    'profiles/.DS_Store': '',
    'profiles/a/.env': 'API_SERVER_KEY=k',
    'profiles/a/config.yaml': 'a: [',
  };
  expect(profilesOf(files)).toMatchObject([
    { name: 'a', key: 'k', problems: [expect.stringContaining('config.yaml')] },
  ]);
});

it("finds the install from inside a profile's shell", () => {
  expect(hermesHome(undefined, { HERMES_HOME: '/srv/hermes/profiles/dev' })).toBe('/srv/hermes');
});
