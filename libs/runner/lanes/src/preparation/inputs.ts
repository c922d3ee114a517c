import { posix } from 'node:path';
import { scriptsRunBy } from '../checks/package-scripts.js';
import { foldersOf, pathsIn } from '../checks/protection.js';
import { digestOf } from '../files.js';
import type { Repository } from '../git/repository.js';
import { textOf, type Tree, type TreeEntry } from '../git/tree.js';

/** The names of files that say what is installed, or with which tools, in any folder. */
const MANIFESTS = [
  /[.-]lock(b|file|\.json|\.ya?ml|\.hcl)?$/,
  /^(package|npm-shrinkwrap|composer|deno|global|vcpkg)\.jsonc?$/,
  /^(pnpm-workspace|pubspec|stack|environment|\.yarnrc|\.pre-commit-config|\.?lefthook)\.ya?ml$/,
  /^(pyproject|Cargo|bunfig|uv|pixi|\.?mise|rust-toolchain|libs\.versions)\.toml$/,
  /requirements.*\.(txt|in)$|^constraints.*\.txt$|^setup\.(py|cfg)$|^conanfile\./,
  /^(Pipfile|Gemfile|Podfile|Brewfile|go\.(mod|sum|work)|pom\.xml|mix\.exs|build\.sbt|Package\.(swift|resolved))$/,
  /\.(gemspec|cabal|[cf]sproj|gradle|gradle\.kts|prisma)$|^(gradle.*\.properties|Directory\..+\.props)$/,
  /^\.(npmrc|yarnrc|pnpmfile\.cjs|nvmrc|tool-versions|(node|python|ruby|java)-version|gitmodules)$/,
];

const FOLDERS_OF_INPUTS = /(^|\/)(patches|requirements|\.husky)\//;

/** The files that a task runner reads without being told to. */
const TASK_FILES: [program: RegExp, file: RegExp][] = [
  [/\bg?make\b/, /^(GNUm|[Mm])akefile$|\.mk$/],
  [/\bjust\b/, /^\.?justfile$/i],
  [/\btask\b/, /^Taskfile\./i],
  [/\brake\b/, /^Rakefile$/],
];

/** A package manager runs these at an install, though the command does not name them. */
const INSTALL_SCRIPTS = 'npm run preinstall install postinstall prepare';

const SHELL_SCRIPT = /(\.(sh|bash)|(^|\/)[^./]+)$/;
const MOST_SCRIPTS = 20;

const globPattern = (glob: string) =>
  new RegExp(`^${glob.replace(/[^\w/*]/g, '\\$&').replace(/\*+/g, (stars) => (stars === '*' ? '[^/]*' : '.*'))}$`);

/** The paths that `setup` names, also through the package scripts and the shell scripts that it runs. */
async function namedBy({ git }: Repository, tree: Tree, setup: string): Promise<Set<string>> {
  const named = new Set(pathsIn(setup));
  for (const folder of /\b(npm|pnpm|yarn|bun)\b/.test(setup) ? new Set(foldersOf(setup)) : []) {
    const { scripts } = await scriptsRunBy(git, tree.commit, folder, [setup, INSTALL_SCRIPTS]);
    for (const path of [...scripts.values()].flatMap((script = '') => pathsIn(script)))
      named.add(posix.join(folder, path));
  }
  const scripts = tree.entries.filter(({ path }) => named.has(path) && SHELL_SCRIPT.test(path));
  for (const { path } of scripts.slice(0, MOST_SCRIPTS))
    for (const word of (await textOf(git, tree, path)).split(/[\s;&|<>()=`"']+/)) named.add(posix.join('.', word));
  return named;
}

/** The files and submodules of a tree on which the result of `setup` depends. */
export async function inputsOf(repository: Repository, tree: Tree): Promise<TreeEntry[]> {
  const { setup = '' } = repository.config;
  const named = await namedBy(repository, tree, setup);
  const globs = pathsIn(setup)
    .filter((word) => word.includes('*'))
    .map(globPattern);
  const patterns = [...MANIFESTS, ...TASK_FILES.flatMap(([program, file]) => (program.test(setup) ? file : []))];
  const isInputName = new RegExp(patterns.map(({ source }) => source).join('|'));
  return tree.entries.filter(
    ({ path, type }) =>
      type === 'commit' ||
      named.has(path) ||
      isInputName.test(path.slice(path.lastIndexOf('/') + 1)) ||
      FOLDERS_OF_INPUTS.test(path) ||
      globs.some((glob) => glob.test(path)),
  );
}

/** Changes with the config of `setup`, with the runner's toolchains, and with `contents`. */
export function digestOfInputs({ config: { setup, env, isolation } }: Repository, contents: unknown): string {
  return digestOf(JSON.stringify([setup, env, isolation, process.env.PATH, process.version, process.arch, contents]));
}
