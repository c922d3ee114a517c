import type { Git } from './git.js';

export interface TreeEntry {
  path: string;
  /** A submodule is a `commit`. */
  type: 'blob' | 'commit';
  id: string;
}

/** A commit with all that it holds. */
export interface Tree {
  commit: string;
  entries: TreeEntry[];
}

export async function treeOf(git: Git, commit: string): Promise<Tree> {
  const lines = await git.cachedEntries(['ls-tree', '-r', '-z', '--full-tree', commit]);
  const entries = lines.map((line) => {
    const tab = line.indexOf('\t');
    const [, type, id] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), type, id } as TreeEntry;
  });
  return { commit, entries };
}

/** Empty when the tree has no such file. */
export function textOf(git: Git, { entries }: Tree, path: string): Promise<string> {
  const entry = entries.find((candidate) => candidate.path === path && candidate.type === 'blob');
  return entry ? git.run(['cat-file', 'blob', entry.id]) : Promise.resolve('');
}

export const submodulesOf = ({ entries }: Tree) => entries.filter(({ type }) => type === 'commit');
