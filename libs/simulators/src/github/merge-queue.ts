import { ApiError } from './api-error.js';
import { commitMerge } from './merging.js';
import type { GithubPull } from './pull.js';
import type { GithubRepo } from './repo.js';

const QUEUE_BOT = 'github-merge-queue[bot]';

interface Entry {
  pull: GithubPull;
  by: string;
  /** The merge commit that the required checks must pass on, once the entry is first in line. */
  trial?: { sha: string; onto: string };
}

/** Tries one pull request at a time for each base. It merges when the required checks pass on the merge commit. */
export class MergeQueue {
  private entries: Entry[] = [];
  private isPaused = false;

  constructor(private readonly repo: GithubRepo) {}

  has(pull: GithubPull): boolean {
    return this.entries.some((entry) => entry.pull === pull);
  }

  /** The commit that the pull request is being tried on. */
  trialOf(pull: GithubPull): string | undefined {
    return this.entries.find((entry) => entry.pull === pull)?.trial?.sha;
  }

  /** Nothing is tried or merged until the returned function is called. */
  pause(): () => void {
    this.isPaused = true;
    return () => {
      this.isPaused = false;
      this.advance();
    };
  }

  add(pull: GithubPull, by: string): void {
    const refuse = (why: string) => new ApiError(422, `Pull request ${why}`);
    if (!this.repo.protectionOf(pull.base).mergeQueue) throw refuse('has a base without a merge queue');
    if (this.has(pull)) throw refuse('is already in the queue');
    if (pull.state !== 'open' || pull.draft) throw refuse('is closed or a draft');
    const { actual, obstacle } = pull.mergeability;
    if (actual === 'dirty' || obstacle) throw refuse(obstacle ?? 'has merge conflicts');
    this.entries.push({ pull, by });
    pull.announceQueue('enqueued', by);
    this.advance();
  }

  remove(pull: GithubPull, reason: string, by = QUEUE_BOT): void {
    if (!this.has(pull)) return;
    this.entries = this.entries.filter((entry) => entry.pull !== pull);
    pull.queueRemoval = { reason, at: this.repo.world.clock.seconds() };
    pull.announceQueue('dequeued', by);
    this.advance();
  }

  /** Called whenever a check ends or a branch moves. The work comes after whatever is under way, as on GitHub. */
  advance(): void {
    if (!this.entries.length) return;
    queueMicrotask(() => {
      if (this.isPaused) return;
      this.repo.git.sync();
      for (const base of new Set(this.entries.map(({ pull }) => pull.base)))
        this.step(this.entries.find(({ pull }) => pull.base === base)!);
    });
  }

  private step(entry: Entry): void {
    const { repo } = this;
    const { pull, by } = entry;
    const onto = pull.baseSha;
    if (entry.trial?.onto !== onto) {
      const sha = commitMerge(pull, onto, repo.mergeMethods[0] ?? 'merge', by);
      if (!sha) return this.remove(pull, 'merge_conflict');
      entry.trial = { sha, onto };
      repo.ci.judge(sha, `gh-readonly-queue/${pull.base}/pr-${pull.number}-${onto}`);
    }
    const { sha } = entry.trial;
    const results = repo.protectionOf(pull.base).checks.map((name) => repo.checks.resultOf(sha, name));
    if (results.includes('failed')) return this.remove(pull, 'failed_checks');
    if (!results.every((result) => result === 'passed')) return;
    try {
      pull.landAs(sha, by);
    } catch (error) {
      // A push from outside has just moved the base. Taking that push in advances the queue again.
      if (!(error instanceof ApiError)) throw error;
    }
  }
}
