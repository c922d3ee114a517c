import { lstat, mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { parseEnvText } from '#platform/config';
import { secretsInVariables, secretsWithin } from '#rules';
import type { RunContext } from '#runner/executors';
import { LaneError } from '../errors.js';
import { digestOf, digestOfFile, isRealFolder, remove } from '../files.js';
import type { Repository } from '../git/repository.js';
import { textOf, type Tree } from '../git/tree.js';
import { listed } from '../words.js';

const MOST_FILES = 1000;
const MOST_MIB = 100;

/** A larger file is data, and is not searched for secrets. */
const MOST_SEARCHED_BYTES = 1024 * 1024;

/** A pattern such as `.env` does not mean the files that installed packages bring. */
const PACKAGE_FOLDERS = ['node_modules', '.venv', 'venv'];

export interface NamedFile {
  path: string;
  mode: number;
  content: Buffer;
}

/** The clone's ignored files that the base's `.worktreeinclude` or the repository's `copy` names. */
export async function namedPaths({ git, config }: Repository, base: Tree): Promise<string[]> {
  const lines = [...(await textOf(git, base, '.worktreeinclude')).split('\n'), ...(config.copy ?? [])];
  const patterns = lines.map((line) => line.trimEnd()).filter((line) => line && !line.startsWith('#'));
  if (!patterns.length) return [];
  const spared = PACKAGE_FOLDERS.filter((name) => !patterns.some((pattern) => pattern.split('/').includes(name)));
  const matches = await git.run([
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    ...patterns.map((pattern) => `--exclude=${pattern}`),
    '--',
    ...spared.map((name) => `:(exclude,glob)**/${name}/**`),
  ]);
  const ignored = matches && (await git.ask(['check-ignore', '-z', '--stdin'], { input: matches }));
  const tracked = new Set(base.entries.map(({ path }) => path));
  return (ignored ?? '').split('\0').filter((path) => path && !tracked.has(path));
}

/** A link in the clone is the user's own, so it is followed. Throws past the limit. */
export async function readNamedFiles(repository: Repository, base: Tree): Promise<NamedFile[]> {
  const paths = await namedPaths(repository, base);
  const files: NamedFile[] = [];
  let bytes = 0;
  for (const path of paths) {
    const source = join(repository.git.folder, path);
    const found = await stat(source).catch(() => undefined);
    if (!found?.isFile()) continue;
    if (paths.length > MOST_FILES || (bytes += found.size) > MOST_MIB * 1024 * 1024)
      throw new LaneError(
        `At most ${MOST_FILES} ignored files and ${MOST_MIB} MiB are copied into a checkout of "${repository.name}". ` +
          `Name fewer in .worktreeinclude or "copy", and let "setup" make the rest. They name: ${listed(paths)}.`,
      );
    files.push({ path, mode: found.mode & 0o777, content: await readFile(source) });
  }
  return files;
}

function secretsOf({ content }: NamedFile): string[] {
  if (content.length > MOST_SEARCHED_BYTES || content.includes(0)) return [];
  const text = content.toString().trim();
  const keyLines = /PRIVATE KEY-----/.test(text) ? (text.match(/^[\w+/=]{40,}$/gm) ?? []) : [];
  // A file of one word, such as Rails's `master.key`, is judged as the value of a variable would be.
  const whole = /^[^\s=]+=*$/.test(text) ? secretsInVariables({ VALUE: text }) : [];
  const quotedValues = Array.from(
    text.matchAll(/([\w-]{1,100})\s*[:=]\s*(["'])([^\n"']+)\2/g),
    ([, name = '', , value]) => secretsInVariables({ [name]: value }),
  );
  return [
    ...secretsInVariables(parseEnvText(text).variables),
    ...secretsWithin(text),
    ...quotedValues.flat(),
    ...keyLines,
    ...whole,
  ];
}

/** The search of the base is slow, and its answer seldom changes. */
const unpublished = new LRUCache<string, string[]>({ max: 100 });

/**
 * Has the run mask the files' secrets, and refuse to push them. A value that the base holds, as one from `.env.example`
 * does, is no secret, and would block honest pushes.
 */
export async function maskNamedFiles(run: RunContext, { git }: Repository, base: Tree, files: NamedFile[]) {
  const values = [...new Set(files.flatMap(secretsOf))];
  if (!values.length) return;
  const key = digestOf(JSON.stringify([git.folder, values]));
  if (!unpublished.has(key)) {
    const input = `${values.filter((value) => !value.includes('\n')).join('\n')}\n`;
    const found = await git.attempt(
      ['grep', '-I', '-h', '-o', '-F', '--no-color', '--no-line-number', '--no-column', '-f', '-', base.commit],
      { input },
    );
    const published = new Set(found.stdout.split('\n'));
    unpublished.set(
      key,
      values.filter((value) => !published.has(value)),
    );
  }
  run.learnSecrets?.(unpublished.get(key)!);
}

/** Makes the folders above a file. False if a link or a file is in the way. */
async function makeParents(top: string, folder: string): Promise<boolean> {
  if (folder === top) return true;
  if (!(await makeParents(top, dirname(folder)))) return false;
  await mkdir(folder).catch(() => undefined);
  return isRealFolder(folder);
}

/**
 * Brings the checkout's copies up to date, and returns their digests. An `earlier` copy that is no longer named is removed.
 * A file that is tracked there, or that somebody has changed, is left as it is.
 */
export async function copyNamedFiles(folder: string, tree: Tree, files: NamedFile[], earlier: Record<string, string>) {
  const tracked = new Set(files.length || Object.keys(earlier).length ? tree.entries.map(({ path }) => path) : []);
  const copied: Record<string, string> = {};
  for (const path of Object.keys(earlier)) {
    const isDropped = !tracked.has(path) && !files.some((file) => file.path === path);
    if (isDropped && (await isRealFolder(dirname(join(folder, path))))) await remove(join(folder, path));
  }
  for (const { path, mode, content } of files) {
    const target = join(folder, path);
    if (tracked.has(path) || !(await makeParents(folder, dirname(target)))) continue;
    const isThere = !!(await lstat(target).catch(() => undefined));
    if (isThere && (await digestOfFile(target)) !== earlier[path]) {
      copied[path] = earlier[path] ?? digestOf(content);
      continue;
    }
    await remove(target);
    await writeFile(target, content, { mode, flag: 'wx' });
    copied[path] = digestOf(content);
  }
  return copied;
}
