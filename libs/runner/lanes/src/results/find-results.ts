import { lstat, readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isRealFolder } from '../files.js';

const WORD = /\w+/g;

/** Tells which paths an answer names. The words are indexed, since a long answer is asked about many files. */
export class Mentions {
  private readonly words: Set<string>;
  private readonly known = new Map<string, boolean>();

  constructor(private readonly answer: string) {
    this.words = new Set(answer.match(WORD));
  }

  /** The path may follow a slash, as in a full path, and may end a sentence. One that ends in a slash may go on. */
  has(path: string): boolean {
    if (!(path.match(WORD) ?? []).every((word) => this.words.has(word))) return false;
    if (!this.known.has(path)) {
      const end = path.endsWith('/') ? '' : String.raw`(?![\w/-]|\.\w)`;
      const pattern = new RegExp(String.raw`(?<![\w.-])${path.replace(/\W/g, '\\$&')}${end}`);
      this.known.set(path, pattern.test(this.answer));
    }
    return this.known.get(path)!;
  }
}

/** The folders and files that package managers, compilers and test runners make for themselves. */
const MADE_BY_TOOLS = new RegExp(
  `^(${[
    'node_modules|bower_components|site-packages|vendor|Pods|_build|deps|__pycache__|__pypackages__|.+\\.egg-info',
    '\\.(venv|tox|nox|eggs|hypothesis|yarn|pnpm-store|npm|gradle|m2|bundle|terraform|dart_tool|husky|nyc_output)',
    '\\.(next|nuxt|svelte-kit|turbo|vite|angular|nx|coverage|DS_Store|pnp\\..+|.*cache)',
    '.+\\.(pyc|o|class|tsbuildinfo)',
  ].join('|')})$`,
);

/** A folder with one of these is a virtual environment, a cache or a repository of its own, whatever its name. */
const MARKS_OF_TOOLS = ['pyvenv.cfg', 'conda-meta', 'CACHEDIR.TAG', '.git'];

export interface Search {
  folder: string;
  /** The file system's time as the agent started. A program cannot set the change time that is compared with it. */
  since: number;
  mentions: Mentions;
  /** Only files that the answer names by their path are wanted. */
  isNamedOnly: boolean;
  /** For a file or a folder that is no result, however it changed. */
  isExcluded(path: string): boolean;
}

export interface Result {
  path: string;
  /** Undefined for a file or a folder that cannot be read. */
  bytes: number | undefined;
  isNamed?: boolean;
  /** It may hold credentials that the runner does not know. */
  isPrivate?: boolean;
}

/** Among what tools made, only what the answer names is looked at, so the size of the dependencies does not matter. */
async function* resultsIn(search: Search, parent: string, isNamedOnly: boolean): AsyncGenerator<Result, void, void> {
  const { folder, since, mentions } = search;
  const entries = await readdir(join(folder, parent), { withFileTypes: true }).catch(() => undefined);
  if (!entries) return yield { path: parent || '.', bytes: undefined };
  const isOfTool = parent !== '' && entries.some(({ name }) => MARKS_OF_TOOLS.includes(name));
  for (const entry of entries) {
    const path = join(parent, entry.name);
    if (entry.name === '.git' || search.isExcluded(path)) continue;
    const mustBeNamed = isNamedOnly || isOfTool || MADE_BY_TOOLS.test(entry.name);
    if (mustBeNamed && !mentions.has(entry.isDirectory() ? `${path}/` : path)) continue;
    if (entry.isDirectory()) yield* resultsIn(search, path, mustBeNamed);
    if (!entry.isFile()) continue;
    const stats = await lstat(join(folder, path)).catch(() => undefined);
    if (!stats || stats.ctimeMs >= since) yield { path, bytes: stats?.size };
  }
}

/** The regular files that the agent wrote: those that its answer names, then those that it hints at, each smallest first. */
export async function findResults(search: Search): Promise<Result[]> {
  const { folder, mentions, isNamedOnly } = search;
  if (!(await isRealFolder(folder))) return [];
  const rankOf = (path: string) =>
    [path, basename(path), `${dirname(path)}/`].findIndex((text) => mentions.has(text)) + 1 || 4;
  const found = [];
  for await (const result of resultsIn(search, '', isNamedOnly))
    found.push({ ...result, isNamed: mentions.has(result.path), rank: rankOf(result.path) });
  return found.sort((a, b) => a.rank - b.rank || (a.bytes ?? 0) - (b.bytes ?? 0) || (a.path < b.path ? -1 : 1));
}
