import { randomBytes } from 'node:crypto';
import type { FileChange, Files, Store } from './store.js';

const randomSha = () => randomBytes(20).toString('hex');

const linesOf = (text: string | undefined) => (text ? text.replace(/\n$/, '').split('\n') : []);

/** Needs no git. It merges whole files, so two different changes to one file always conflict. */
export class MemoryStore implements Store {
  private readonly trees = new Map<string | undefined, Map<string, string>>();

  addCommit(): string {
    return randomSha();
  }

  treeWith(tree: string | undefined, files: Files): string {
    const next = new Map(this.trees.get(tree));
    for (const [path, text] of Object.entries(files)) {
      if (text === null) next.delete(path);
      else next.set(path, text);
    }
    const id = randomSha();
    this.trees.set(id, next);
    return id;
  }

  mergedTree(base: string, ours: string, theirs: string): string | undefined {
    const paths = this.changedPaths(base, theirs);
    const conflicts = (path: string) => ![base, theirs].some((tree) => this.read(tree, path) === this.read(ours, path));
    if (paths.some(conflicts)) return undefined;
    return this.treeWith(ours, Object.fromEntries(paths.map((path) => [path, this.read(theirs, path) ?? null])));
  }

  changes(from: string, to: string): FileChange[] {
    return this.changedPaths(from, to).map((path) => {
      const [before, after] = [this.read(from, path), this.read(to, path)];
      const [removed, added] = [linesOf(before), linesOf(after)];
      const range = (lines: string[]) => `${Math.min(lines.length, 1)},${lines.length}`;
      const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
      return {
        path,
        status: before === undefined ? 'added' : after === undefined ? 'removed' : 'modified',
        patch: [`@@ -${range(removed)} +${range(added)} @@`, ...lines].join('\n'),
      };
    });
  }

  read(tree: string, path: string): string | undefined {
    return this.trees.get(tree)?.get(path);
  }

  /** Nobody outside the simulator reads this store, so it keeps no refs. */
  setRef(): void {}

  private changedPaths(from: string, to: string): string[] {
    const paths = new Set([from, to].flatMap((tree) => [...(this.trees.get(tree)?.keys() ?? [])]));
    return [...paths].filter((path) => this.read(from, path) !== this.read(to, path)).sort();
  }
}
