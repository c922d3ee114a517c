import { posix } from 'node:path';
import { parseJson } from '#runner/executors';
import type { Git } from '../git/git.js';

/** Files that task runners, test runners and linters find by themselves, and that hold nothing but their settings. */
export const TOOL_FILES = `
  [Mm]akefile GNUmakefile *.mk [Jj]ustfile .justfile [Tt]askfile.y*ml Rakefile magefile.go noxfile.py tox.ini
  jest.config.* vitest.config.* vitest.workspace.* playwright.config.* cypress.config.* karma.conf.* ava.config.*
  .mocharc* .nycrc* .c8rc* pytest.ini .pytest.ini pytest.toml .coveragerc .rspec phpunit.xml* nextest.toml
  eslint.config.* .eslintrc* .eslintignore .oxlintrc* biome.json* .prettierrc* prettier.config.* .prettierignore
  .stylelintrc* stylelint.config.* tsconfig*.json ruff.toml .ruff.toml .flake8 .pylintrc pylintrc mypy.ini .mypy.ini
  pyrightconfig.json .golangci.* clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml .rubocop*.yml phpstan.neon*
  .shellcheckrc .clang-tidy .pre-commit-config.yaml`
  .trim()
  .split(/\s+/)
  .map((name) => `**/${name}`);

const MANIFEST_KEYS = ['jest', 'mocha', 'ava', 'c8', 'nyc', 'eslintConfig', 'eslintIgnore', 'prettier', 'stylelint'];

const TOOL_SECTION =
  /^\[+\s*(tool[.:])?["']?(pytest|coverage|ruff|mypy|pyright|pylint|flake8|black|isort|tox|poe|(workspace\.)?lints)\b/;

function manifestSettings(text: string): string {
  // In text that is not JSON, a tool would find no settings either.
  const manifest = Object(parseJson(text.trim())) as Record<string, unknown>;
  return MANIFEST_KEYS.flatMap((key) => (key in manifest ? key + JSON.stringify(manifest[key]) : [])).join();
}

const sectionSettings = (text: string) =>
  text
    .split(/^[ \t]*(?=\[)/m)
    .filter((section) => TOOL_SECTION.test(section))
    .map((section) => section.trim())
    .join('\n');

const linesLike = (pattern: RegExp) => (text: string) =>
  text
    .split('\n')
    .flatMap((line) => (pattern.test(line) ? line.trim() : []))
    .join('\n');

const gradleSettings = linesLike(/\b(ignoreFailures|onlyIf|excludeTestsMatching)\b|\benabled\s*=\s*false/);

/** Files that also list dependencies, so that only the part which sets up the checks is protected. */
const SETTINGS_IN: Record<string, (text: string) => string> = {
  'package.json': manifestSettings,
  'pyproject.toml': sectionSettings,
  'setup.cfg': sectionSettings,
  'Cargo.toml': (text) => sectionSettings(text) + linesLike(/^\s*(test|doctest|autotests|harness)\s*=\s*false/)(text),
  'pom.xml': linesLike(/<(skipTests|skipITs|skip|maven\.test\.\w+|testFailureIgnore)\b/),
  'build.gradle': gradleSettings,
  'build.gradle.kts': gradleSettings,
  '.npmrc': linesLike(/^\s*(script-shell|node-options)\b/),
};

export const MIXED_FILES = Object.keys(SETTINGS_IN).map((name) => `**/${name}`);

/** Whether a file of `MIXED_FILES` has other settings for tests or linters in `commit` than in `base`. */
export async function hasOtherSettings(git: Git, base: string, commit: string, path: string): Promise<boolean> {
  const settingsAt = async (at: string) =>
    SETTINGS_IN[posix.basename(path)]?.((await git.attempt(['cat-file', 'blob', `${at}:${path}`])).stdout);
  return (await settingsAt(base)) !== (await settingsAt(commit));
}

/** The settings of a folder that the base lacks, such as a new package's, cannot weaken the checks of the base's files. */
export async function isInNewFolder(git: Git, base: string, path: string): Promise<boolean> {
  const folder = posix.dirname(path);
  if (folder === '.' || posix.basename(folder).startsWith('.')) return false;
  return !(await git.lines(['--literal-pathspecs', 'ls-tree', '-z', base, '--', folder])).length;
}
