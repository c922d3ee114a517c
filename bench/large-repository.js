import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '../scripts/support/child.js';
import { onCleanup, scratchFolder } from '../scripts/support/cleanup.js';
import { LOOPBACK } from '../scripts/support/loopback.js';

export const FILES = 20_000;
const PACKAGES = 200;
const FILES_IN_A_PACKAGE = 20;
const RANDOM_BYTES_IN_A_FILE = 10_000;

/** The registry is as far away as a real one: 100 Mbit/s in all, and 30 ms for each request. */
const BYTES_A_MILLISECOND = 12_500;
const LATENCY_MS = 30;

function write(folder, path, text) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}

async function buildTarballs() {
  const cwd = scratchFolder('bench-packages');
  const tarballs = new Map();
  for (let index = 0; index < PACKAGES; index++) {
    const name = `package-${index}`;
    write(cwd, 'package/package.json', JSON.stringify({ name, version: '1.0.0' }));
    for (let file = 1; file < FILES_IN_A_PACKAGE; file++)
      write(cwd, `package/${file}.js`, `// ${randomBytes(RANDOM_BYTES_IN_A_FILE).toString('base64')}\n`);
    await run('tar', ['czf', 'package.tgz', 'package'], { cwd });
    tarballs.set(name, readFileSync(join(cwd, 'package.tgz')));
  }
  return tarballs;
}

/** Serves each package at `/NAME.tgz`, and counts its `downloads`. */
export async function startRegistry() {
  const registry = { tarballs: await buildTarballs(), downloads: 0 };
  let freeAt = 0;
  const server = createServer(async (request, response) => {
    const tarball = registry.tarballs.get(request.url.slice(1, -'.tgz'.length));
    if (!tarball) return void response.writeHead(404).end();
    registry.downloads++;
    freeAt = Math.max(freeAt, performance.now()) + tarball.length / BYTES_A_MILLISECOND;
    await sleep(freeAt - performance.now() + LATENCY_MS);
    response.end(tarball);
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  onCleanup(() => server.close());
  return Object.assign(registry, { url: `http://${LOOPBACK}:${server.address().port}` });
}

/** A clone with `FILES` files, whose lockfile names every package of the registry. */
export async function makeLargeClone({ url, tarballs }, env) {
  const cwd = scratchFolder('bench-clone');
  const dependencies = Object.fromEntries([...tarballs.keys()].map((name) => [name, '1.0.0']));
  const packages = { '': { dependencies } };
  for (const [name, tarball] of tarballs) {
    const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
    packages[`node_modules/${name}`] = { version: '1.0.0', resolved: `${url}/${name}.tgz`, integrity };
  }
  const own = {
    'package.json': JSON.stringify({ dependencies }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
    '.npmrc': `registry=${url}\naudit=false\nfund=false\nupdate-notifier=false\n`,
    '.gitignore': 'node_modules\n',
  };
  for (const [path, text] of Object.entries(own)) write(cwd, path, text);
  for (let index = Object.keys(own).length; index < FILES; index++)
    write(cwd, `src/${index % 40}/${index % 1000}/${index}.js`, `export const value = ${index};\n`.repeat(100));

  const git = (...args) =>
    run('git', ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', '-c', 'gc.auto=0', ...args], { cwd, env });
  await git('init', '--initial-branch=main');
  await git('add', '.');
  await git('commit', '--quiet', '--message=Begin');
  await git('gc', '--quiet');
  return cwd;
}
