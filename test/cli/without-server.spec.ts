import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { saveLogin } from '#platform/config';
import { callCli } from '../support/call-cli.js';
import { freePort, newAdminKey, runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';

const inFolder = (dataDir = scratchFolder()) => ({ HOME: dataDir, PARALLAX_DATA_DIR: dataDir });

it('prints its version and help without loading any package but commander', async () => {
  const hooks = join(scratchFolder(), 'hooks.mjs');
  // `#wording` and `#descriptions` are our own and import no package. The hook would refuse one that they began to import.
  writeFileSync(
    hooks,
    `export function resolve(name, context, next) {
      if (!/^(node:|file:|\\.|commander$|#wording$|#descriptions)/.test(name)) throw new Error('Loaded ' + name);
      return next(name, context);
    }`,
  );
  const requireHook = join(scratchFolder(), 'hook.cjs');
  writeFileSync(
    requireHook,
    `const Module = require('node:module');
    const load = Module.prototype.require;
    Module.prototype.require = function (name) {
      if (!Module.isBuiltin(name) && !/^(\\.|parallax\\/package.json$)/.test(name)) throw new Error('Loaded ' + name);
      return load.call(this, name);
    };`,
  );
  const env = { NODE_OPTIONS: `--no-warnings --experimental-loader ${hooks} --require ${requireHook}` };
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await runCli(['--version'], env)).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  expect(await runCli(['--help'], env)).toMatchObject({ code: 0, stdout: expect.stringContaining('approve') });
  expect((await runCli(['status'], { ...env, ...inFolder() })).stderr).toContain('Loaded');
  // The bundle hides packages from the hook, so it is also shown the verbs as they were compiled.
  execFileSync(process.execPath, ['dist/apps/cli/src/verbs/index.js'], { env });
  const loadRules = () => execFileSync(process.execPath, ['dist/libs/rules/src/index.js'], { env, stdio: 'pipe' });
  expect(loadRules).toThrow('Loaded');
});

it.each([
  { args: ['status', '--jsn'], says: "unknown option '--jsn'" },
  { args: ['routes', 'lst'], says: "unknown command 'routes lst'" },
  { args: ['runs', '--limit', '201'], says: 'from 1 to 200' },
  { args: ['runs', '--status', 'done'], says: 'completed' },
  { args: ['run', '--agent', 'a', '--prompt', 'b', '--timeout', '4'], says: 'from 5 to 7200' },
  { args: ['approve', 'pxr_1', '--once', '--deny'], says: 'cannot be used with' },
  { args: ['cancel', ''], says: 'blank' },
  { args: ['up', '--demo', '--config', 'x'], says: 'cannot be used with' },
  { args: ['runs', '--json'], says: 'no saved login' },
])('refuses $args', async ({ args, says }) => {
  expect(await callCli(args, inFolder())).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(says) });
});

it('does not make a database to recover a key from', async () => {
  const env = inFolder();
  expect(await callCli(['org', 'recover'], env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no database'),
  });
  expect(existsSync(join(env.HOME, 'database'))).toBe(false);
});

it('exits 1 from status when nothing listens, with JSON that says so', async () => {
  const env = { ...inFolder(), PARALLAX_API_URL: `http://127.0.0.1:${await freePort()}`, PARALLAX_API_KEY: 'key' };
  const { code, stdout, stderr } = await runCli(['status', '--json'], env);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({ healthy: false, url: env.PARALLAX_API_URL });
  expect(stderr).toMatch(/^Cannot reach Parallax at .*\n$/);
});

describe('against a server that is not healthy', () => {
  const keysSeen = [];
  const server = createServer((request, response) => {
    keysSeen.push(request.headers.authorization);
    response.writeHead(503).end(JSON.stringify({ status: 'unavailable', error: 'The database does not answer.' }));
  });
  const apiKey = newAdminKey();
  let port;

  beforeAll(async () => {
    await once(server.listen((port = await freePort()), '127.0.0.1'), 'listening');
  });
  beforeEach(() => void (keysSeen.length = 0));
  afterAll(() => void server.close());

  function savedFor(apiUrl) {
    const env = inFolder();
    saveLogin(env.HOME, { apiUrl, apiKey });
    return { ...env, PARALLAX_API_URL: `http://127.0.0.1:${port}` };
  }

  it('exits 1 from status, and says why', async () => {
    const { code, stderr } = await callCli(['status'], savedFor(`http://127.0.0.1:${port}`));
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/not healthy: The database/) });
  });

  it('takes localhost and 127.0.0.1 for one server', async () => {
    await callCli(['agents'], savedFor(`http://localhost:${port}`));
    expect(keysSeen).toEqual([`Bearer ${apiKey}`]);
  });

  it('sends nothing to a server that the key was not saved for', async () => {
    const { code, stderr } = await callCli(['agents'], savedFor(`http://127.0.0.1:${await freePort()}`));
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('Set PARALLAX_API_KEY') });
    expect(keysSeen).toEqual([]);
  });
});

it.each([
  ['backup', 'exists, and a backup replaces nothing'],
  ['restore', 'is not a'],
])('under npm, has %s take a relative path from where the person stands', async (verb, refusal) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'monday'), 'Some other file');
  const { stderr } = await callCli([verb, 'monday'], { ...inFolder(), npm_package_name: 'parallax', INIT_CWD: folder });
  expect(stderr).toContain(`${join(folder, 'monday')} ${refusal}`);
});
