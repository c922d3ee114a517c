/** Text by path. Null removes the file. */
export type Files = Record<string, string | null>;

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  message: string;
  /** Names, which are logins where an account has that login. */
  author: string;
  committer: string;
  /** Epoch seconds. */
  at: number;
}

export interface FileChange {
  path: string;
  previousPath?: string | undefined;
  status: 'added' | 'modified' | 'removed' | 'renamed';
  /** The hunks of a unified diff. Empty for a binary file or a plain rename. */
  patch: string;
}

/** Where a repository's objects are kept. Trees are named by opaque ids. */
export interface Store {
  /** Returns the new commit's SHA. */
  addCommit(commit: Omit<Commit, 'sha'>): string;
  treeWith(tree: string | undefined, files: Files): string;
  /** Undefined when the two sides conflict. */
  mergedTree(base: string, ours: string, theirs: string): string | undefined;
  changes(from: string, to: string): FileChange[];
  read(tree: string, path: string): string | undefined;
  /** Without `sha`, deletes the ref. With `before`, throws unless the ref is there now. */
  setRef(ref: string, sha: string | undefined, before?: string): void;
}
