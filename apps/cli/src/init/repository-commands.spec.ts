import { writeFiles } from '../../../../test/support/files.js';
import { gitIn } from '../../../../test/support/git-repository.js';
import { scratchFolder } from '../../../../test/support/storage.js';
import { findCommands } from './repository-commands.js';

/** An untracked `go.sum` lies beside them. */
function commandsFor(files) {
  const folder = scratchFolder();
  gitIn(folder, 'init');
  writeFiles(folder, { ...files, 'go.sum': '' });
  gitIn(folder, 'add', ...Object.keys(files));
  return findCommands(folder);
}

it.each([
  [['package-lock.json'], 'npm ci'],
  [['package-lock.json', 'pnpm-lock.yaml'], 'pnpm install --frozen-lockfile'],
  [['yarn.lock'], 'yarn install --frozen-lockfile'],
  [['yarn.lock', '.yarnrc.yml'], 'yarn install --immutable'],
  [['package-lock.json', 'uv.lock'], 'npm ci && uv sync --frozen'],
  [['web/package-lock.json'], undefined],
])('sets up a repository that tracks %j with: %s', (files, command) => {
  expect(commandsFor(Object.fromEntries(files.map((name) => [name, '']))).setup).toBe(command);
});

const manifest = (fields = {}) => ({ 'package.json': JSON.stringify({ scripts: { test: 'vitest' }, ...fields }) });
const VENV = 'python3 -m venv .venv && .venv/bin/pip install';

it.each([
  [manifest(), undefined, 'npm test'],
  [manifest({ devDependencies: {} }), 'npm install', 'npm test'],
  [{ ...manifest(), 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile', 'pnpm test'],
  [{ ...manifest(), 'bun.lock': '' }, 'bun install --frozen-lockfile', 'bun run test'],
  [
    { ...manifest({ packageManager: 'yarn@1.22.0' }), 'pnpm-lock.yaml': '', 'yarn.lock': '' },
    'yarn install --frozen-lockfile',
    'yarn test',
  ],
  [manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }), undefined, undefined],
  [{ 'package.json': '{ broken' }, undefined, undefined],
  [{ 'uv.lock': 'name = "pytest"', 'tests/test_a.py': '' }, 'uv sync --frozen', 'uv run --frozen python -m pytest'],
  [
    { 'poetry.lock': '', 'tests/test_a.py': '' },
    'POETRY_VIRTUALENVS_IN_PROJECT=true poetry install',
    'poetry run python -m unittest discover -s tests',
  ],
  [{ 'requirements.txt': '', 'a_test.py': '' }, `${VENV} -r requirements.txt pytest`, '.venv/bin/python -m pytest'],
  [
    { 'pyproject.toml': '[project]\n[project.optional-dependencies]\ntest = []\n', 'tests/test_a.py': '' },
    `${VENV} -e '.[test]' pytest`,
    '.venv/bin/python -m pytest',
  ],
  [{ 'go.mod': '', 'tools/gen/test_gen.py': '' }, undefined, 'go test ./...'],
  [{ 'Cargo.toml': '', 'Cargo.lock': '' }, 'cargo fetch --locked', 'cargo test --workspace'],
  [{ ...manifest(), 'go.mod': '' }, undefined, 'npm test && go test ./...'],
  [{ 'go.mod': '', Makefile: '.PHONY: test\nlint test: build\n\tgo test' }, undefined, 'make test'],
  [{ Makefile: 'test := 1\ntests:\ncheck:\n' }, undefined, 'make check'],
])('finds in %j the set-up %s and the test %s', (files, setup, test) => {
  expect(commandsFor(files)).toEqual({ setup, test });
});
