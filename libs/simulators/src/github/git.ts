import { randomBytes } from 'node:crypto';
import { timestamp, userView } from './views.js';
import type { World } from './world.js';

const NO_COMMIT = '0'.repeat(40);

/** Logins, which default to the pusher's. Null is an address that belongs to no account. */
export interface Authorship {
  author?: string | null;
  committer?: string | null;
}

interface CommitView {
  sha: string;
  commit: object;
  author: object | null;
  committer: object | null;
  parents: { sha: string }[];
}

interface ActivityView {
  id: number;
  ref: string;
  before: string;
  after: string;
  timestamp: string | null;
  activity_type: 'branch_creation' | 'push';
  actor: object;
}

export function randomSha(): string {
  return randomBytes(20).toString('hex');
}

/** A repository's commits and pushes. There are no files. */
export class Git {
  readonly commits = new Map<string, CommitView>();
  /** Oldest first. */
  readonly activity: ActivityView[] = [];
  private readonly tips = new Map<string, string>();

  constructor(private readonly world: World) {}

  /** The commit that a SHA or a branch names. */
  resolve(ref: string): string | undefined {
    if (ref === 'HEAD') return this.tips.get('main');
    return this.commits.has(ref) ? ref : this.tips.get(ref.replace(/^(refs\/)?heads\//, ''));
  }

  push(branch: string, authorship: Authorship, by: string): CommitView {
    const { author = by, committer = by } = authorship;
    const before = this.tips.get(branch);
    const date = timestamp(this.world.clock.seconds());
    const signature = (login: string | null) => ({
      name: login ?? 'Unknown',
      email: `${login ?? 'unknown'}@example.com`,
      date,
    });
    const account = (login: string | null) => (login === null ? null : userView(this.world, login));
    const commit = {
      sha: randomSha(),
      commit: { message: `Update ${branch}`, author: signature(author), committer: signature(committer) },
      author: account(author),
      committer: account(committer),
      parents: before ? [{ sha: before }] : [],
    };

    this.commits.set(commit.sha, commit);
    this.tips.set(branch, commit.sha);
    this.activity.push({
      id: this.world.nextId(),
      ref: `refs/heads/${branch}`,
      before: before ?? NO_COMMIT,
      after: commit.sha,
      timestamp: date,
      activity_type: before ? 'push' : 'branch_creation',
      actor: userView(this.world, by),
    });
    return commit;
  }
}
