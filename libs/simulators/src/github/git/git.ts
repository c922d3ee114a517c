import { MAINTAINER } from '../accounts.js';
import type { GithubRepo } from '../repo.js';
import { timestamp, userView } from '../views.js';
import { BareStore, NO_COMMIT } from './bare-store.js';
import { MemoryStore } from './memory-store.js';
import type { Commit, FileChange, Files, Store } from './store.js';

export const DEFAULT_BRANCH = 'main';

/** How soon a push from outside reaches webhooks and CI when no request comes. */
const NOTICE_PUSHES_MS = 50;

/** Logins, which default to the pusher's. Null is an address that belongs to no account. */
export interface Authorship {
  author?: string | null;
  committer?: string | null;
}

export interface NewCommit extends Authorship {
  files?: Files | undefined;
  message?: string | undefined;
  /** The branch that a new branch starts from. */
  from?: string;
}

interface ActivityView {
  id: number;
  ref: string;
  before: string;
  after: string;
  timestamp: string | null;
  activity_type: 'branch_creation' | 'branch_deletion' | 'push' | 'force_push';
  actor: object;
}

/** A fork's branch is kept here too, as `owner:branch`. It has no ref and leaves no activity. */
export const isOfFork = (branch: string) => branch.includes(':');

/** A repository's commits, branches and pushes, in memory or in a real bare repository. */
export class Git {
  readonly commits = new Map<string, Commit>();
  /** Oldest first. */
  readonly activity: ActivityView[] = [];
  private readonly tips = new Map<string, string>();
  private readonly mergedTrees = new Map<string, string | undefined>();
  private store: Store = new MemoryStore();
  private outside: { store: BareStore; pusher: string; timer: NodeJS.Timeout } | undefined;

  constructor(private readonly repo: GithubRepo) {
    this.begin();
  }

  get isReal(): boolean {
    return !!this.outside;
  }

  /** Every push that git makes to `path` counts as `pusher`'s. */
  useBare(path: string, pusher: string): void {
    if (this.activity.length) throw new Error('A bare repository must be given before anything is pushed.');
    const store = new BareStore(path);
    this.store = store;
    this.outside = { store, pusher, timer: setInterval(() => this.sync(), NOTICE_PUSHES_MS).unref() };
    this.commits.clear();
    this.tips.clear();
    for (const [branch, sha] of store.branches()) {
      this.load(store, sha);
      this.tips.set(branch, sha);
    }
    if (!this.tips.has(DEFAULT_BRANCH)) this.begin();
  }

  /** Takes in the pushes that git has made. Every request, and every scripted push or merge, does this first. */
  sync(): void {
    if (!this.outside) return;
    const { store, pusher } = this.outside;
    for (const { branch, sha } of store.takePushes()) {
      if (sha) this.load(store, sha);
      this.record(branch, sha, pusher);
    }
  }

  close(): void {
    clearInterval(this.outside?.timer);
  }

  tip(branch: string): string | undefined {
    return this.tips.get(branch);
  }

  /** The commit that a SHA or a branch names. */
  resolve(ref: string): string | undefined {
    if (ref === 'HEAD') return this.tips.get(DEFAULT_BRANCH);
    return this.commits.has(ref) ? ref : this.tips.get(ref.replace(/^(refs\/)?heads\//, ''));
  }

  commit(sha: string): Commit {
    const commit = this.commits.get(sha);
    if (!commit) throw new Error(`${this.repo.fullName} has no commit ${sha}.`);
    return commit;
  }

  read(sha: string, path: string): string | undefined {
    return this.store.read(this.commit(sha).tree, path);
  }

  /** Commits on the branch, which is created if need be. Returns the new tip. */
  push(branch: string, wanted: NewCommit, by: string): string {
    this.sync();
    const { files = {}, message = `Update ${branch}`, from = DEFAULT_BRANCH, author = by, committer = by } = wanted;
    const parent = this.commit(this.tips.get(branch) ?? this.resolve(from) ?? from);
    const nameOf = (login: string | null) => (login === null ? 'Unknown' : this.repo.world.accounts.named(login).login);
    const tree = this.store.treeWith(parent.tree, files);
    const sha = this.add({
      tree,
      parents: [parent.sha],
      message,
      author: nameOf(author),
      committer: nameOf(committer),
    });
    this.setBranch(branch, sha, by);
    return sha;
  }

  /** Makes a commit that is on no branch yet. */
  add(fields: Omit<Commit, 'sha' | 'at'>): string {
    const commit = { ...fields, at: this.repo.world.clock.seconds() };
    const sha = this.store.addCommit(commit);
    this.commits.set(sha, { ...commit, sha });
    return sha;
  }

  /** Without `sha`, deletes the branch. */
  setBranch(branch: string, sha: string | undefined, by: string): void {
    if (!isOfFork(branch)) this.store.setRef(`refs/heads/${branch}`, sha, this.tips.get(branch) ?? NO_COMMIT);
    this.record(branch, sha, by);
  }

  setPullRef(number: number, sha: string): void {
    this.store.setRef(`refs/pull/${number}/head`, sha);
  }

  /** The commits that `head` has and `base` lacks, parents first. */
  between(base: string, head: string): Commit[] {
    const inBase = this.ancestry(base);
    return [...this.ancestry(head)].filter((sha) => !inBase.has(sha)).map((sha) => this.commit(sha));
  }

  mergeBase(one: string, other: string): Commit | undefined {
    const inOther = this.ancestry(other);
    const sha = [...this.ancestry(one)].findLast((candidate) => inOther.has(candidate));
    return sha === undefined ? undefined : this.commit(sha);
  }

  /** What `head` has changed since it left `base`. */
  changes(base: string, head: string): FileChange[] {
    return this.store.changes((this.mergeBase(base, head) ?? this.commit(base)).tree, this.commit(head).tree);
  }

  /** The tree of `ours` with the changes from `base` to `theirs`. Undefined when they conflict. */
  mergedTree(ours: string, theirs: string, base = this.mergeBase(ours, theirs)?.sha): string | undefined {
    if (!base) return undefined;
    if (base === ours) return this.commit(theirs).tree;
    const key = `${base} ${ours} ${theirs}`;
    if (!this.mergedTrees.has(key))
      this.mergedTrees.set(
        key,
        this.store.mergedTree(this.commit(base).tree, this.commit(ours).tree, this.commit(theirs).tree),
      );
    return this.mergedTrees.get(key);
  }

  /** The commit and its ancestors, each after its parents. */
  private ancestry(sha: string): Set<string> {
    const ordered = new Set<string>();
    for (const stack = [sha]; stack.length;) {
      const unseen = this.commit(stack.at(-1)!).parents.find((parent) => !ordered.has(parent));
      if (unseen) stack.push(unseen);
      else ordered.add(stack.pop()!);
    }
    return ordered;
  }

  private begin(): void {
    const tree = this.store.treeWith(undefined, {});
    const sha = this.add({ tree, parents: [], message: 'Begin', author: MAINTAINER, committer: MAINTAINER });
    this.store.setRef(`refs/heads/${DEFAULT_BRANCH}`, sha);
    this.tips.set(DEFAULT_BRANCH, sha);
  }

  private load(store: BareStore, sha: string): void {
    if (!this.commits.has(sha)) for (const commit of store.history(sha).reverse()) this.commits.set(commit.sha, commit);
  }

  private record(branch: string, after: string | undefined, by: string): void {
    const { world } = this.repo;
    const before = this.tips.get(branch);
    if (after) this.tips.set(branch, after);
    else this.tips.delete(branch);
    if (!isOfFork(branch)) {
      this.activity.push({
        id: world.nextId(),
        ref: `refs/heads/${branch}`,
        before: before ?? NO_COMMIT,
        after: after ?? NO_COMMIT,
        timestamp: timestamp(world.clock.seconds()),
        activity_type: this.kindOfPush(before, after),
        actor: userView(world, by),
      });
    }
    this.repo.branchMoved(branch, before, after, by);
  }

  private kindOfPush(before: string | undefined, after: string | undefined): ActivityView['activity_type'] {
    if (!after) return 'branch_deletion';
    if (!before) return 'branch_creation';
    return this.ancestry(after).has(before) ? 'push' : 'force_push';
  }
}
