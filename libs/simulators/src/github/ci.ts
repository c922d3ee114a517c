import type { NewCheck } from './checks.js';
import type { GithubRepo } from './repo.js';

export interface CiRun {
  sha: string;
  /** The branch that the commit was first seen on. A merge queue's begins with `gh-readonly-queue/`. */
  branch: string;
  /** 1, and one more for each re-run on this commit. */
  attempt: number;
  /** A file of the commit, or undefined if it has none there. */
  read: (path: string) => string | undefined;
}

export type CiVerdict = Pick<NewCheck, 'title' | 'summary' | 'log'> & {
  conclusion: NonNullable<NewCheck['conclusion']>;
};

/** The job stays in progress until a returned promise settles. */
export type CiScript = (run: CiRun) => CiVerdict | Promise<CiVerdict>;

/** Scripted jobs of GitHub Actions. Each runs once on every new tip of a branch, and again when it is re-run. */
export class Ci {
  private readonly jobs = new Map<string, { script: CiScript; workflow: string }>();
  private readonly seen = new Map<string, { branch: string; attempts: Map<string, number> }>();

  constructor(private readonly repo: GithubRepo) {}

  /** A second script for a name replaces the first. Commits that exist already are not judged. */
  addJob(name: string, script: CiScript, { workflow = name } = {}): void {
    this.jobs.set(name, { script, workflow });
  }

  judge(sha: string, branch: string): void {
    if (!this.jobs.size || this.seen.has(sha)) return;
    this.seen.set(sha, { branch, attempts: new Map() });
    for (const name of this.jobs.keys()) this.run(sha, name);
  }

  /** Does nothing for a job without a script, which is left for a test to end. */
  run(sha: string, name: string): void {
    const { repo } = this;
    const [job, commit] = [this.jobs.get(name), this.seen.get(sha)];
    if (!job || !commit) return;
    const attempt = (commit.attempts.get(name) ?? 0) + 1;
    commit.attempts.set(name, attempt);
    const { script, workflow } = job;
    repo.checks.report(sha, { name, workflow, conclusion: null });
    void Promise.resolve()
      .then(() => script({ sha, branch: commit.branch, attempt, read: (path) => repo.git.read(sha, path) }))
      .catch((error: unknown): CiVerdict => ({ conclusion: 'failure', log: `The script threw: ${String(error)}` }))
      .then((verdict) => repo.checks.report(sha, { ...verdict, name, workflow }));
  }
}
