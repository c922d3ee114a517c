import type { GithubPull } from './pull.js';

export type MergeState = 'unknown' | 'dirty' | 'blocked' | 'behind' | 'unstable' | 'clean';

/** GitHub works out whether a pull request merges only when somebody asks, and answers that first question with "unknown". */
export class Mergeability {
  private workedOutFor: string;

  constructor(private readonly pull: GithubPull) {
    this.workedOutFor = this.tips;
  }

  /** What GitHub knows, without starting the work. */
  get known(): MergeState {
    return this.workedOutFor === this.tips ? this.actual : 'unknown';
  }

  ask(): MergeState {
    const { known } = this;
    this.workedOutFor = this.tips;
    return known;
  }

  /** `blocked` hides `behind`, and `behind` shows only where the base demands an up-to-date branch. */
  get actual(): MergeState {
    const { pull } = this;
    const { repo, baseSha, headSha } = pull;
    if (pull.state !== 'open') return 'unknown';
    if (!repo.git.mergedTree(baseSha, headSha)) return 'dirty';
    if (this.obstacle) return 'blocked';
    if (repo.protectionOf(pull.base).upToDate && repo.git.between(headSha, baseSha).length) return 'behind';
    return repo.checks.allPassOn(headSha) ? 'clean' : 'unstable';
  }

  /** The first demand of the base's protection that is not met. */
  get obstacle(): string | undefined {
    const { repo, base, headSha, reviews } = this.pull;
    const { checks, approvals, resolvedThreads } = repo.protectionOf(base);
    const unmet = checks.find((name) => repo.checks.resultOf(headSha, name) !== 'passed');
    if (unmet) return `Required status check "${unmet}" is expected.`;
    if (approvals && reviews.decision !== 'APPROVED')
      return `At least ${approvals} approving review is required by reviewers with write access.`;
    const isOpen = reviews.threads.some(({ isResolved, review }) => !isResolved && review.state !== 'PENDING');
    return resolvedThreads && isOpen ? 'All comments must be resolved.' : undefined;
  }

  private get tips(): string {
    return `${this.pull.headSha} ${this.pull.baseSha}`;
  }
}
