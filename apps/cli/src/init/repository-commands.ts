import { spawnSync } from 'node:child_process';
import { parseJson } from '#runner/executors';

export interface RepositoryCommands {
  setup?: string | undefined;
  test?: string | undefined;
}

/** The files that git tracks. Untracked ones are ignored, since no lane has them. */
interface Files {
  /** Whether the repository has a file or folder of this name at its top. */
  has: (name: string) => boolean;
  /** Empty for a file that is not there. */
  read: (name: string) => string;
  paths: string[];
}

function filesOf(folder: string): Files {
  const git = (...args: string[]) =>
    spawnSync('git', ['-C', folder, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 }).stdout;
  const paths = git('ls-files', '-z').split('\0');
  const names = new Set(paths.map((path) => path.split('/', 1)[0]));
  return { has: (name) => names.has(name), read: (name) => (names.has(name) ? git('show', `:${name}`) : ''), paths };
}

// Each `setup` installs into the checkout or a cache, since a lane has no home folder in common with others.

const NODE_LOCKFILES: [files: string[], manager: string, setup: string][] = [
  [['pnpm-lock.yaml'], 'pnpm', 'pnpm install --frozen-lockfile'],
  [['yarn.lock', '.yarnrc.yml'], 'yarn', 'yarn install --immutable'],
  [['yarn.lock'], 'yarn', 'yarn install --frozen-lockfile'],
  [['bun.lock'], 'bun', 'bun install --frozen-lockfile'],
  [['bun.lockb'], 'bun', 'bun install --frozen-lockfile'],
  [['package-lock.json'], 'npm', 'npm ci'],
  [['npm-shrinkwrap.json'], 'npm', 'npm ci'],
];

interface Manifest {
  packageManager?: unknown;
  scripts?: { test?: unknown } | null;
  dependencies?: unknown;
  devDependencies?: unknown;
  workspaces?: unknown;
}

function node({ has, read }: Files): RepositoryCommands {
  const manifest = Object(parseJson(read('package.json').trim())) as Manifest;
  const declared = /^(npm|pnpm|yarn|bun)@/.exec(String(manifest.packageManager))?.[1];
  const locked = NODE_LOCKFILES.find(([files, manager]) => files.every(has) && manager === (declared ?? manager));
  const manager = locked?.[1] ?? declared ?? 'npm';
  const needsPackages = manifest.dependencies ?? manifest.devDependencies ?? manifest.workspaces;
  const script = manifest.scripts?.test;
  // `npm init` writes a test script that only fails. And `bun test` would run Bun's own runner, not the script.
  const hasTests = typeof script === 'string' && !!script.trim() && !script.includes('no test specified');
  return {
    setup: locked?.[2] ?? (needsPackages ? `${manager} install` : undefined),
    test: hasTests ? `${manager} ${manager === 'bun' ? 'run test' : 'test'}` : undefined,
  };
}

const PYTHON_LOCKFILES: [file: string, setup: string, python: string][] = [
  ['uv.lock', 'uv sync --frozen', 'uv run --frozen python'],
  ['poetry.lock', 'POETRY_VIRTUALENVS_IN_PROJECT=true poetry install', 'poetry run python'],
  ['Pipfile.lock', 'PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev', 'pipenv run python'],
];

const REQUIREMENTS = ['requirements.txt', 'requirements-dev.txt', 'requirements-test.txt', 'dev-requirements.txt'];

function pipInstall({ has, read }: Files, usesPytest: boolean): string | undefined {
  const project = read('pyproject.toml');
  const extras = /^\[project\.optional-dependencies\]\n((?:(?!\[).*\n?)*)/m.exec(project)?.[1] ?? '';
  const extra = /^(tests?|dev)\s*=/m.exec(extras)?.[1];
  const isPackage = has('setup.py') || /^\[project\]/m.test(project);
  const wanted = [
    ...REQUIREMENTS.filter(has).map((file) => `-r ${file}`),
    ...(isPackage ? [extra ? `-e '.[${extra}]'` : '-e .'] : []),
    ...(usesPytest ? ['pytest'] : []),
  ];
  return wanted.length ? `python3 -m venv .venv && .venv/bin/pip install ${wanted.join(' ')}` : undefined;
}

function python(files: Files): RepositoryCommands {
  const { has, read, paths } = files;
  const tests = paths.filter((path) => /^(?:[^/]+\/){0,2}(?:test_[^/]*|[^/]*_test)\.py$/.test(path));
  const locked = PYTHON_LOCKFILES.find(([file]) => has(file));
  const manifests = ['pyproject.toml', 'setup.py', 'setup.cfg', 'tox.ini', 'Pipfile', ...REQUIREMENTS].filter(has);
  if (!locked && !manifests.length && !tests.some((path) => /^(tests?\/)?[^/]+$/.test(path))) return {};
  // A lockfile decides what is installed. Otherwise pytest is added, since it also runs unittest's tests and fails if it finds none.
  const usesPytest = tests.length > 0 && (!locked || /\bpytest\b/.test(read(locked[0])));
  const setup = locked?.[1] ?? pipInstall(files, usesPytest);
  const folder = ['tests', 'test'].find(has);
  const runner = usesPytest ? 'pytest' : `unittest discover${folder ? ` -s ${folder}` : ''}`;
  return { setup, test: tests.length ? `${locked?.[2] ?? '.venv/bin/python'} -m ${runner}` : undefined };
}

const when = (condition: boolean, command: string) => (condition ? command : undefined);

const LANGUAGES: ((files: Files) => RepositoryCommands)[] = [
  node,
  python,
  ({ has }) => ({
    setup: when(has('Gemfile.lock'), 'bundle config set --local path vendor/bundle && bundle install'),
    test: when(has('Gemfile.lock') && has('.rspec'), 'bundle exec rspec'),
  }),
  ({ has }) => ({
    setup: when(has('composer.lock'), 'composer install --no-interaction'),
    test: when(has('composer.lock') && (has('phpunit.xml') || has('phpunit.xml.dist')), 'vendor/bin/phpunit'),
  }),
  ({ has }) => ({
    setup: has('Cargo.lock') ? 'cargo fetch --locked' : when(has('Cargo.toml'), 'cargo fetch'),
    test: when(has('Cargo.toml'), 'cargo test --workspace'),
  }),
  ({ has }) => ({ setup: when(has('go.sum'), 'go mod download'), test: when(has('go.mod'), 'go test ./...') }),
  ({ has }) => ({ setup: when(has('mix.lock'), 'mix deps.get'), test: when(has('mix.exs'), 'mix test') }),
];

function makeTarget({ read }: Files, target: string): string | undefined {
  const makefile = read('GNUmakefile') || read('makefile') || read('Makefile');
  return when(new RegExp(`^(?:[\\w.-]+ +)*${target}(?: +[\\w.-]+)* *:(?!:?=)`, 'm').test(makefile), `make ${target}`);
}

/** Derives `setup` and a test command from the files at a repository's top. Its own `make test` wins over any guess. */
export function findCommands(folder: string): RepositoryCommands {
  const files = filesOf(folder);
  const found = LANGUAGES.map((language) => language(files));
  const joined = (field: keyof RepositoryCommands) =>
    found.flatMap((one) => one[field] ?? []).join(' && ') || undefined;
  return { setup: joined('setup'), test: makeTarget(files, 'test') ?? joined('test') ?? makeTarget(files, 'check') };
}
