import { spawnSync } from 'node:child_process';

/**
 * For each language, the files that show its package manager, with the command that installs what they lock. The first
 * that is found counts. Each installs into the checkout or a cache, since a lane has no home folder in common with others.
 */
const INSTALLS: [files: string[], command: string][][] = [
  [
    [['pnpm-lock.yaml'], 'pnpm install --frozen-lockfile'],
    [['yarn.lock', '.yarnrc.yml'], 'yarn install --immutable'],
    [['yarn.lock'], 'yarn install --frozen-lockfile'],
    [['bun.lock'], 'bun install --frozen-lockfile'],
    [['bun.lockb'], 'bun install --frozen-lockfile'],
    [['package-lock.json'], 'npm ci'],
    [['npm-shrinkwrap.json'], 'npm ci'],
  ],
  [
    [['uv.lock'], 'uv sync --frozen'],
    [['poetry.lock'], 'POETRY_VIRTUALENVS_IN_PROJECT=true poetry install'],
    [['Pipfile.lock'], 'PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev'],
  ],
  [[['Gemfile.lock'], 'bundle config set --local path vendor/bundle && bundle install']],
  [[['composer.lock'], 'composer install --no-interaction']],
  [[['Cargo.lock'], 'cargo fetch --locked']],
  [[['go.sum'], 'go mod download']],
  [[['mix.lock'], 'mix deps.get']],
];

/** Derives a `setup` from a repository's top-level lockfiles. Untracked ones are ignored, since no lane has them. */
export function setupCommandFor(path: string): string | undefined {
  const names = INSTALLS.flat().flatMap(([files]) => files);
  const tracked = spawnSync('git', ['-C', path, 'ls-files', '--', ...names], { encoding: 'utf8' }).stdout.split('\n');
  const isUsed = ([files]: [string[], string]) => files.every((file) => tracked.includes(file));
  return INSTALLS.flatMap((managers) => managers.find(isUsed)?.[1] ?? []).join(' && ') || undefined;
}
