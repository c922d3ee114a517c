// Tests the package as a user gets it: packed, and installed where nothing of the checkout can be resolved.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { accessSync, constants, copyFileSync, existsSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { sandboxProblem } from '#runner/processes';
import { Child, run } from './support/child.js';
import { runScript, scratchFolder } from './support/cleanup.js';
import { freePort, isHealthy, LOOPBACK } from './support/loopback.js';

/** Also says whether it can see the config file, which a sandbox hides. */
const SHOUTING_AGENT = `
const fs = require('node:fs');
const sees = () => { try { return fs.readFileSync('parallax.yaml').length > 0; } catch { return false; } };
console.log(fs.readFileSync(0, 'utf8').split('\\n')[0].toUpperCase(), sees() ? 'unconfined' : 'confined');
`;

const noSandbox = await sandboxProblem();

const JAVASCRIPT_USER = `
import { createParallax } from 'parallax';

const { runs } = await createParallax({ baseUrl: process.env.URL, apiKey: process.env.KEY }).listRuns();
console.log(runs.map((run) => run.id).join());
`;

const TYPESCRIPT_USER = `
import { createParallax, ParallaxError, type RunDto } from 'parallax';

const parallax = createParallax({ baseUrl: 'http://127.0.0.1:9370' });
export const runs: RunDto[] = (await parallax.listRuns({ query: { limit: 1 } })).runs;
export const codeOf = (error: unknown): string | null => (error instanceof ParallaxError ? error.code : null);

// These compile only if the types have decayed to any.
// @ts-expect-error
export const status: number = (await parallax.getRun({ path: { id: 'pxr_1' } })).status;
// @ts-expect-error
await parallax.createRun({ body: { prompt: 1 } });
`;

async function install(project) {
  // Of the build that is there, which other checks are using.
  await run('npm', ['pack', '--ignore-scripts', '--pack-destination', project]);
  const [tarball] = readdirSync(project);
  writeFileSync(join(project, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  // Choosing every version anew would cost five times the install. npm drops what the tarball does not ask for.
  copyFileSync('package-lock.json', join(project, 'package-lock.json'));
  const flags = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'];
  await run('npm', ['install', ...flags, `./${tarball}`], { cwd: project });
  for (const tool of ['vitest', 'vite']) {
    assert.ok(!existsSync(join(project, 'node_modules', tool)), `${tool} was installed too.`);
  }
  assert.ok(existsSync(join(project, 'node_modules/parallax/skills/parallax-worker/SKILL.md')), 'It has no skills.');
}

/** The library is not in the bundle, and goes on without its filter on sockets if that is missing. */
function findSandboxLibrary(project) {
  const fromBundle = createRequire(join(project, 'node_modules/parallax/dist/bundle/program.cjs'));
  const library = dirname(fromBundle.resolve('@anthropic-ai/sandbox-runtime/package.json'));
  assert.ok(library.startsWith(realpathSync(project)), `The sandbox library is found at ${library}.`);
  for (const arch of ['x64', 'arm64'])
    accessSync(join(library, 'vendor/seccomp', arch, 'apply-seccomp'), constants.X_OK);
}

async function start(project) {
  const agents = [
    {
      profile: 'shouter',
      executor: 'command',
      command: [process.execPath, '--input-type=commonjs', '-e', SHOUTING_AGENT],
      isolation: noSandbox && 'none',
    },
  ];
  writeFileSync(join(project, 'parallax.yaml'), JSON.stringify({ agents }));
  const port = await freePort();
  const key = `prx_usr_${randomBytes(24).toString('hex')}`;
  const env = {
    PATH: process.env.PATH,
    HOME: project,
    PARALLAX_DATA_DIR: join(project, 'data'),
    PARALLAX_PORT: String(port),
    PARALLAX_ADMIN_KEY: key,
  };
  const up = new Child(join(project, 'node_modules/.bin/parallax'), ['up', '--config', 'parallax.yaml'], {
    cwd: project,
    env,
  });
  const url = `http://${LOOPBACK}:${port}`;
  await up.until('it to be healthy', () => isHealthy(url));
  return { up, url, key };
}

async function completeRun({ up, url, key }) {
  const callRuns = async (method, body) => {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
    const response = await fetch(`${url}/v1/runs`, { method, headers, body: JSON.stringify(body) });
    assert.ok(response.ok, `${method} /v1/runs answered ${response.status}`);
    return response.json();
  };
  await callRuns('POST', { agentProfile: 'shouter', prompt: 'packed and shipped' });
  const ended = await up.until('the run to end', async () => (await callRuns('GET')).runs.find((run) => run.endedAt));
  assert.equal(ended.status, 'completed', ended.error);
  assert.equal(ended.summary, `PACKED AND SHIPPED ${noSandbox ? 'unconfined' : 'confined'}`);
  return ended.id;
}

async function loadDashboard({ url }) {
  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  for (const [extension, type] of Object.entries({ js: /javascript/, css: /css/ })) {
    const path = new RegExp(`"([^"]*assets/[^"]+\\.${extension})"`).exec(page)?.[1];
    assert.ok(path, `The dashboard's page names no .${extension} file:\n${page}`);
    const response = await fetch(new URL(path, url));
    assert.ok(response.ok && (await response.text()), `${path} answered ${response.status}`);
    assert.match(response.headers.get('content-type'), type);
  }
}

async function importInJavaScript(project, { url, key }, runId) {
  writeFileSync(join(project, 'user.js'), JAVASCRIPT_USER);
  const printed = await run(process.execPath, ['user.js'], { cwd: project, env: { URL: url, KEY: key } });
  assert.equal(printed.trim(), runId);
}

/** Without `skipLibCheck`, so that the shipped declarations are checked too. */
async function importInTypeScript(project) {
  writeFileSync(join(project, 'user.ts'), TYPESCRIPT_USER);
  const flags = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2023', '--skipDefaultLibCheck'];
  await run(resolve('node_modules/typescript/bin/tsc'), [...flags, 'user.ts'], { cwd: project });
}

await runScript(async () => {
  const project = scratchFolder('package');
  await install(project);
  console.log('The tarball installs.');

  await run(process.execPath, ['node_modules/parallax/dist/apps/cli/src/tui/tui.js'], { cwd: project });
  console.log('Its terminal UI, which is not bundled, finds what it imports.');

  findSandboxLibrary(project);
  console.log('Its bundle finds the sandbox library.');

  const product = await start(project);
  const runId = await completeRun(product);
  console.log(
    noSandbox
      ? `Its bin completes a run, which is not confined. ${noSandbox.problem}`
      : 'Its bin completes a confined run.',
  );

  await loadDashboard(product);
  console.log('It serves the dashboard.');

  await importInJavaScript(project, product, runId);
  console.log('JavaScript imports the SDK, which lists that run.');

  if ((await product.up.stop()) !== 0) throw product.up.failure();
  console.log('It stops cleanly.');

  await importInTypeScript(project);
  console.log('Strict TypeScript imports the SDK with its types.');
});
