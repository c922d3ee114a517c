import { writeFiles } from '../../../../test/support/files.js';
import { gitIn } from '../../../../test/support/git-repository.js';
import { scratchFolder } from '../../../../test/support/storage.js';
import { setupCommandFor } from './setup-command.js';

it.each([
  [['package-lock.json'], 'npm ci'],
  [['package-lock.json', 'pnpm-lock.yaml'], 'pnpm install --frozen-lockfile'],
  [['yarn.lock'], 'yarn install --frozen-lockfile'],
  [['yarn.lock', '.yarnrc.yml'], 'yarn install --immutable'],
  [['package-lock.json', 'uv.lock'], 'npm ci && uv sync --frozen'],
  [['web/package-lock.json'], undefined],
])('sets up a repository that tracks %j with: %s', (files, command) => {
  const folder = scratchFolder();
  gitIn(folder, 'init');
  writeFiles(folder, Object.fromEntries([...files, 'go.sum'].map((name) => [name, ''])));
  gitIn(folder, 'add', ...files);
  expect(setupCommandFor(folder)).toBe(command);
});
