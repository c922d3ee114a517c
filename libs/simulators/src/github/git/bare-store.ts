import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join, resolve } from 'node:path';
import { ApiError } from '../api-error.js';
import type { Commit, FileChange, Files, Store } from './store.js';

export const NO_COMMIT = '0'.repeat(40);

const STATUSES: Record<string, FileChange['status']> = { A: 'added', D: 'removed', R: 'renamed' };

/** A real bare repository, which anyone may clone and push to by its path. */
export class BareStore implements Store {
  private readonly folder: string;
  private readonly pushLog: string;
  private pushLogRead = 0;
  /** Trees never change, so neither do the answers about them. */
  private readonly answers = new Map<string, string | undefined>();

  /** A hook records each push from outside, so that noticing one starts no process. */
  constructor(private readonly path: string) {
    this.folder = resolve(path, 'simulator');
    this.pushLog = join(this.folder, 'pushes');
    const hooks = resolve(path, 'hooks');
    for (const folder of [this.folder, hooks]) mkdirSync(folder, { recursive: true });
    writeFileSync(this.pushLog, '');
    writeFileSync(join(hooks, 'post-receive'), '#!/bin/sh\ncat >>simulator/pushes\n', { mode: 0o755 });
    this.git(['config', 'core.hooksPath', hooks]);
  }

  branches(): Map<string, string> {
    const lines = this.git(['for-each-ref', '--format=%(objectname) %(refname:strip=2)', 'refs/heads']);
    return new Map([...lines.matchAll(/^(\S+) (.+)$/gm)].map(([, sha = '', branch = '']) => [branch, sha]));
  }

  /** The pushes from outside since the last call. `sha` is undefined for a deletion. */
  takePushes(): { branch: string; sha: string | undefined }[] {
    if ((statSync(this.pushLog, { throwIfNoEntry: false })?.size ?? 0) <= this.pushLogRead) return [];
    const unread = readFileSync(this.pushLog).subarray(this.pushLogRead);
    const whole = unread.subarray(0, unread.lastIndexOf('\n') + 1);
    this.pushLogRead += whole.length;
    return [...whole.toString().matchAll(/^\S+ (\S+) refs\/heads\/(.+)$/gm)].map(([, sha, branch = '']) => ({
      branch,
      sha: sha === NO_COMMIT ? undefined : sha,
    }));
  }

  /** The commit and its ancestors. */
  history(sha: string): Commit[] {
    const entries = this.git(['log', '-z', '--format=%H%n%T%n%P%n%an%n%cn%n%ct%n%B', sha]).split('\0').filter(Boolean);
    return entries.map((entry) => {
      const [id = '', tree = '', parents = '', author = '', committer = '', at, ...message] = entry.split('\n');
      return {
        sha: id,
        tree,
        parents: parents.split(' ').filter(Boolean),
        author,
        committer,
        at: Number(at),
        message: message.join('\n').trim(),
      };
    });
  }

  addCommit({ tree, parents, message, author, committer, at }: Omit<Commit, 'sha'>): string {
    const person = (name: string) => `${name} <${name}@example.com> ${at} +0000`;
    const lines = [`tree ${tree}`, ...parents.map((parent) => `parent ${parent}`)];
    const text = [...lines, `author ${person(author)}`, `committer ${person(committer)}`, '', message, ''].join('\n');
    return this.git(['hash-object', '-t', 'commit', '-w', '--stdin'], text).trim();
  }

  treeWith(tree: string | undefined, files: Files): string {
    // Git knows the empty tree without storing it, and a check of the repository would then miss it.
    this.git(['read-tree', tree ?? this.git(['mktree'], '').trim()]);
    return this.writeTree(
      Object.entries(files).map(([path, text]) =>
        text === null ? `0 ${NO_COMMIT}\t${path}` : `100644 ${this.addBlob(text)}\t${path}`,
      ),
    );
  }

  /** `git merge-tree` would need git 2.38, which is newer than the runner asks for. Renames are not followed. */
  mergedTree(base: string, ours: string, theirs: string): string | undefined {
    rmSync(join(this.folder, 'index'), { force: true });
    this.git(['read-tree', '-m', '-i', '--aggressive', base, ours, theirs]);
    const unmerged = [...this.git(['ls-files', '-u', '-z']).matchAll(/(\d+) \S+ \d\t([^\0]+)\0/g)];
    const entries: string[] = [];
    for (const [path, mode] of new Map(unmerged.map(([, mode, path = '']) => [path, mode]))) {
      const text = this.mergedText([ours, base, theirs].map((tree) => this.read(tree, path)));
      if (text === undefined) return undefined;
      entries.push(`${mode} ${this.addBlob(text)}\t${path}`);
    }
    return this.writeTree(entries);
  }

  changes(from: string, to: string): FileChange[] {
    const output = this.once(`diff ${from} ${to}`, () =>
      this.git(['diff-tree', '-r', '-M', '-z', '--raw', '-p', from, to]),
    );
    const [listing = '', diff = ''] = output?.split('\0\0') ?? [];
    const patches = diff.split(/^diff --git /m).slice(1);
    const entries = listing.matchAll(/:\d+ \d+ \S+ \S+ (?:R\d+\0([^\0]+)|(\w))\0([^\0]+)/g);
    return [...entries].map(([, previousPath, letter = 'R', path = ''], index) => ({
      path,
      previousPath,
      status: STATUSES[letter] ?? 'modified',
      patch: /^@@[^]*/m.exec(patches[index] ?? '')?.[0].trimEnd() ?? '',
    }));
  }

  read(tree: string, path: string): string | undefined {
    return this.once(`read ${tree} ${path}`, () => this.attempt(['cat-file', 'blob', `${tree}:${path}`]));
  }

  setRef(ref: string, sha: string | undefined, before?: string): void {
    if (this.attempt(['update-ref', ref, sha ?? NO_COMMIT, ...(before ? [before] : [])]) === undefined)
      throw new ApiError(409, `${ref} was modified. Try again.`);
  }

  /** Takes our version, the base's and theirs. A file that one of them lacks is a conflict. */
  private mergedText(versions: (string | undefined)[]): string | undefined {
    if (versions.includes(undefined)) return undefined;
    const files = versions.map((text = '', index) => {
      const file = join(this.folder, `version-${index}`);
      writeFileSync(file, text);
      return file;
    });
    return this.attempt(['merge-file', '-p', ...files]);
  }

  private addBlob(text: string): string {
    return this.git(['hash-object', '-w', '--stdin'], text).trim();
  }

  private writeTree(entries: string[]): string {
    if (entries.length) this.git(['update-index', '-z', '--index-info'], `${entries.join('\0')}\0`);
    return this.git(['write-tree']).trim();
  }

  private once(question: string, answer: () => string | undefined): string | undefined {
    if (!this.answers.has(question)) this.answers.set(question, answer());
    return this.answers.get(question);
  }

  private git(args: string[], input?: string): string {
    const { status, stdout, stderr, error } = this.run(args, input);
    if (status !== 0) throw new Error(`git ${args[0]} failed in ${this.path}: ${error?.message ?? stderr}`);
    return stdout;
  }

  /** Undefined when git fails. */
  private attempt(args: string[]): string | undefined {
    const { status, stdout } = this.run(args);
    return status === 0 ? stdout : undefined;
  }

  private run(args: string[], input?: string) {
    const env = {
      PATH: process.env.PATH,
      GIT_DIR: this.path,
      GIT_INDEX_FILE: join(this.folder, 'index'),
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: '1',
    };
    return spawnSync('git', args, { env, input, encoding: 'utf8', maxBuffer: 2 ** 28 });
  }
}
