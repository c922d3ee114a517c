// Installs and builds whatever is missing or out of date, so that every npm script works on a fresh clone.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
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

/** By npm's own record of the installed tree, so an install that someone has already run counts. */
function isInstalled() {
  const packagesIn = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {});
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional, devOptional }]) =>
      !path || optional || devOptional || installed[path]?.version === version,
  );
}

// As `prepare`, this also follows `npm ci --omit=dev`, whose author wants none of the build's tools.
const followsInstall = ['ci', 'install'].includes(process.env.npm_command);
if (followsInstall && existsSync('node_modules') && !existsSync('node_modules/vite')) process.exit();

if (!isInstalled()) {
  console.error('Installing dependencies…');
  // With scripts, `prepare` would run this file again. `--dry-run` and `--global` would be inherited from the npm that called.
  run('npm ci --include=dev --ignore-scripts --no-dry-run --no-global --no-audit --no-fund --loglevel=error');
}

const filesIn = (...folders) =>
  folders
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => statSync(file).isFile() && !file.endsWith('.spec.ts'))
    .sort();

function buildIfStale(name, sources, build) {
  const stampFile = `dist/.${name}-built`;
  const stamp = digest([...sources, 'package-lock.json']);
  if (!process.argv.includes('--rebuild') && existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;
  console.error(`Building the ${name}…`);
  rmSync(stampFile, { force: true });
  build();
  writeFileSync(stampFile, stamp);
}

const SERVER_FOLDERS = ['apps', 'libs', 'migrations'];
const DASHBOARD = join('apps', 'dashboard');

const serverSources = filesIn(...SERVER_FOLDERS).filter(
  (file) => /\.tsx?$/.test(file) && !file.startsWith(DASHBOARD + sep),
);
buildIfStale('server', [...serverSources, 'tsconfig.json', 'tsconfig.build.json', 'scripts/bundle.js'], () => {
  for (const folder of SERVER_FOLDERS) rmSync(join('dist', folder), { recursive: true, force: true });
  // By its path, since both versions of TypeScript claim the name `tsc`.
  run('node node_modules/typescript-native/bin/tsc -p tsconfig.build.json');
  chmodSync('dist/apps/cli/src/main.js', 0o755);
  run('node scripts/bundle.js');
});

buildIfStale('dashboard', filesIn(DASHBOARD, 'libs/sdk/src', 'libs/wording/src'), () =>
  run(`node node_modules/vite/bin/vite.js build ${DASHBOARD} --logLevel warn`),
);
