import { ApiError } from '../api-error.js';
import { allows, type Permission } from '../grants.js';
import type { GithubItem } from '../item.js';
import type { MergeState } from '../mergeability.js';
import { GithubPull } from '../pull.js';
import type { GithubRepo } from '../repo.js';
import { isVisibleTo, type Review, type ReviewThread } from '../reviews.js';
import type { Call } from '../routes/call.js';
import { htmlUrl, nodeIdOf, timestamp } from '../views.js';

const unresolved = (subject: string) => new ApiError(404, `Could not resolve to ${subject}.`);

const commit = (oid: string | undefined) => (oid ? { __typename: 'Commit', oid } : null);

function countsOf(states: string[]) {
  return [...new Set(states)].sort().map((state) => ({
    state: state.toUpperCase(),
    count: states.filter((other) => other === state).length,
  }));
}

/** The simulator's state as one viewer's query sees it. A field that is a function is worked out only when it is asked for. */
export class Nodes {
  constructor(private readonly call: Call) {}

  root(): object {
    return {
      repository: ({ owner, name }: { owner: string; name: string }) => {
        const repo = this.call.world.findRepo(`${owner}/${name}`);
        if (!repo || !this.call.sees(repo)) throw unresolved(`a Repository with the name '${owner}/${name}'`);
        return this.repository(repo);
      },
      node: ({ id }: { id: string }) => {
        const { repo, pull, thread } = this.find(id);
        return thread ? this.thread(thread) : pull ? this.pull(pull) : this.repository(repo);
      },
    };
  }

  /** Takes what `nodeIdOf` made. */
  find(id: string): { repo: GithubRepo; pull: GithubPull | undefined; thread: ReviewThread | undefined } {
    const [repoId, number, threadId] = id.split('_').slice(1).map(Number);
    const repo = this.call.world.reposById.get(repoId ?? 0);
    const item = repo?.items[(number ?? 0) - 1];
    const pull = item instanceof GithubPull ? item : undefined;
    const thread = pull?.reviews.threads.find((candidate) => candidate.id === threadId);
    if (!repo || !this.call.sees(repo) || (number && !pull) || (threadId && !thread))
      throw unresolved(`a node with the global id of '${id}'`);
    repo.git.sync();
    return { repo, pull, thread };
  }

  pull(pull: GithubPull): object {
    const { repo, merged, reviews, queueRemoval: removal } = pull;
    this.requireRead(repo, 'pull_requests');
    const { by } = this.call;
    let state: MergeState | undefined;
    const mergeState = () => (state ??= pull.mergeability.ask());
    const submitted = reviews.threads.flatMap(({ comments }) => comments).filter(({ review }) => review.submittedAt);
    return {
      ...this.edits(pull),
      __typename: 'PullRequest',
      id: nodeIdOf(repo, pull.number),
      number: pull.number,
      repository: () => this.repository(repo),
      state: merged ? 'MERGED' : pull.state.toUpperCase(),
      isDraft: pull.draft,
      updatedAt: timestamp(pull.updatedAt),
      headRefOid: pull.headSha,
      headRef: () => this.ref(repo, pull.branch),
      baseRefName: pull.base,
      baseRef: () => this.ref(repo, pull.base),
      mergeable: () => (mergeState() === 'unknown' ? 'UNKNOWN' : state === 'dirty' ? 'CONFLICTING' : 'MERGEABLE'),
      mergeStateStatus: () => mergeState().toUpperCase(),
      isInMergeQueue: repo.mergeQueue.has(pull),
      isMergeQueueEnabled: repo.protectionOf(pull.base).mergeQueue,
      mergedAt: timestamp(merged?.at ?? null),
      mergedBy: merged && this.actor(merged.by),
      mergeCommit: commit(merged?.sha),
      totalCommentsCount: pull.comments.length + submitted.length,
      reviewDecision: reviews.decision,
      statusCheckRollup: () => this.rollup(pull),
      comments: () =>
        pull.comments.map((comment) => ({
          ...this.authored(pull, 'issuecomment-', comment),
          lastEditedAt: comment.updatedAt > comment.createdAt ? timestamp(comment.updatedAt) : null,
          createdAt: timestamp(comment.createdAt),
        })),
      reviews: () => reviews.all.filter((review) => isVisibleTo(by, review)).map((review) => this.review(pull, review)),
      reviewThreads: () =>
        reviews.threads.filter(({ review }) => isVisibleTo(by, review)).map((thread) => this.thread(thread)),
      timelineItems: removal
        ? [{ __typename: 'RemovedFromMergeQueueEvent', reason: removal.reason, createdAt: timestamp(removal.at) }]
        : [],
    };
  }

  private repository(repo: GithubRepo): object {
    const itemNumbered = (number: number) => {
      const item = repo.items[number - 1];
      if (!item || item.deleted) throw unresolved(`an issue or pull request with the number of ${number}`);
      return item;
    };
    return {
      __typename: 'Repository',
      id: nodeIdOf(repo),
      mergeCommitAllowed: repo.mergeMethods.includes('merge'),
      squashMergeAllowed: repo.mergeMethods.includes('squash'),
      rebaseMergeAllowed: repo.mergeMethods.includes('rebase'),
      issueOrPullRequest: ({ number }: { number: number }) => {
        const item = itemNumbered(number);
        return item instanceof GithubPull ? this.pull(item) : { __typename: 'Issue', ...this.edits(item) };
      },
      pullRequest: ({ number }: { number: number }) => {
        const item = itemNumbered(number);
        if (!(item instanceof GithubPull)) throw unresolved(`a PullRequest with the number of ${number}`);
        return this.pull(item);
      },
    };
  }

  private edits({ bodyVersions }: GithubItem): object {
    const edits = bodyVersions.map(({ by, at, text }) => ({
      editedAt: timestamp(at),
      editor: this.actor(by),
      diff: text,
    }));
    return { editor: edits[0]?.editor ?? null, userContentEdits: edits };
  }

  private ref(repo: GithubRepo, branch: string): object | null {
    this.requireRead(repo, 'contents');
    const target = commit(repo.git.tip(branch));
    const { kind, linearHistory } = repo.protectionOf(branch);
    const isClassic = repo.isProtected(branch) && kind === 'classic';
    return target && { target, refUpdateRule: isClassic ? { requiresLinearHistory: linearHistory } : null };
  }

  /** A token that cannot read check runs still sees them counted here. */
  private rollup({ repo, headSha }: GithubPull): object | null {
    this.requireRead(repo, 'statuses', 'checks');
    const runs = repo.checks.latestOn(headSha).map(({ conclusion }) => conclusion ?? 'in_progress');
    const statuses = repo.checks.combinedStatus(headSha).statuses.map(({ state }) => state);
    const results = repo.checks.resultsOn(headSha).map(({ result }) => result);
    if (!results.length) return null;
    return {
      state: results.includes('failed') ? 'FAILURE' : results.includes('pending') ? 'PENDING' : 'SUCCESS',
      contexts: {
        totalCount: results.length,
        checkRunCountsByState: countsOf(runs),
        statusContextCountsByState: countsOf(statuses),
      },
    };
  }

  private review(pull: GithubPull, review: Review): object {
    return {
      ...this.authored(pull, 'pullrequestreview-', review),
      state: review.state,
      submittedAt: timestamp(review.submittedAt),
      commit: commit(review.sha),
    };
  }

  private thread(thread: ReviewThread): object {
    const { pull } = thread;
    return {
      __typename: 'PullRequestReviewThread',
      id: nodeIdOf(pull.repo, pull.number, thread.id),
      path: thread.path,
      line: () => thread.line,
      originalLine: thread.originalLine,
      isResolved: thread.isResolved,
      isOutdated: () => thread.isOutdated,
      comments: () =>
        thread.comments.map((comment) => ({
          ...this.authored(pull, 'discussion_r', comment),
          createdAt: timestamp(comment.createdAt),
          publishedAt: timestamp(comment.review.submittedAt),
          state: comment.review.submittedAt ? 'SUBMITTED' : 'PENDING',
          diffHunk: () => thread.hunk,
          pullRequestReview: this.review(pull, comment.review),
        })),
    };
  }

  private authored(pull: GithubPull, anchor: string, { id, author, body }: Pick<Review, 'id' | 'author' | 'body'>) {
    return {
      fullDatabaseId: String(id),
      author: this.actor(author),
      body,
      url: `${htmlUrl(pull)}#${anchor}${id}`,
      viewerDidAuthor: author === this.call.by,
    };
  }

  /** GraphQL names a bot without its `[bot]` suffix, so only `__typename` tells it from a user. */
  private actor(name: string): object {
    const { login, type } = this.call.world.accounts.named(name);
    return { __typename: type, login: login.replace(/\[bot]$/, '') };
  }

  /** Any one of the permissions is enough. */
  private requireRead(repo: GithubRepo, ...permissions: Permission[]): void {
    if (!permissions.some((permission) => allows(this.call.grant, permission, 'read', repo.isPrivate)))
      throw this.call.notAccessible();
  }
}
