// Installs and builds whatever is missing or out of date, so that every npm script works on a fresh clone.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

function digest(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(file).update(readFileSync(file));
  return hash.digest('hex');
}

function run(command) {
  // Progress goes to stderr, so `npm run -s parallax -- runs --json` prints only JSON.
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

function whenChanged(stampFile, files, action, force = false) {
  const stamp = digest(files);
  if (!force && existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;
  action();
  writeFileSync(stampFile, stamp);
}

const sources = ['apps', 'libs', 'migrations']
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.ts') && !file.endsWith('.spec.ts'))
  .sort();

whenChanged('node_modules/.parallax-installed', ['package-lock.json'], () => {
  console.error('Installing dependencies…');
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error');
});

whenChanged(
  'dist/.built',
  [...sources, 'package-lock.json', 'tsconfig.json'],
  () => {
    console.error('Building…');
    run('node node_modules/@nestjs/cli/bin/nest.js build');
    chmodSync('dist/apps/cli/src/main.js', 0o755);
  },
  process.argv.includes('--rebuild'),
);
