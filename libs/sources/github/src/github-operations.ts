// Every GraphQL document that is sent to GitHub, and nothing else: a test validates each export against GitHub's schema.
// A query costs a point for each hundred lists that it could have to read, rounded, and at least one.
import type * as Shape from './github-shapes.js';
import type { Operation, Page } from './github-shapes.js';

type OfRepository = { repository: string };
type OfPull = OfRepository & { number: number };
type After = { after: string | null };
type WithPull<Pull> = { repository: { pull: Pull | null } };

const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';
const COMMENT = 'fullDatabaseId author { __typename login } body url viewerDidAuthor lastEditedAt';

const commentList = (after = '') => `comments(first: 100 ${after}) { nodes { ${COMMENT} createdAt } ${PAGE_INFO} }`;
const reviewList = (after = '') =>
  `reviews(first: 100 ${after}) { nodes { ${COMMENT} state submittedAt commit { oid } } ${PAGE_INFO} }`;
const replyList = (after = '') => `comments(first: 100 ${after}) {
  nodes { ${COMMENT} createdAt publishedAt state diffHunk pullRequestReview { fullDatabaseId } } ${PAGE_INFO}
}`;
const threadList = (after = '') => `reviewThreads(first: 100 ${after}) {
  nodes { id path line originalLine isResolved isOutdated ${replyList()} } ${PAGE_INFO}
}`;

/** This reads two lists. Neither a check nor the resolving of a thread moves `updatedAt`. */
const SUMMARY = `fragment Summary on PullRequest {
  state isDraft updatedAt totalCommentsCount reviewDecision isInMergeQueue mergeable
  headRefOid headRef { target { oid } } baseRefName baseRef { target { oid } }
  threadStates: reviewThreads(last: 100) { totalCount nodes { isResolved } }
  statusCheckRollup {
    state
    contexts(first: 1) { totalCount checkRunCountsByState { state count } statusContextCountsByState { state count } }
  }
}`;

/** The repository is reached by its id, so that another one which takes its name is never read. */
const inRepository = (fields: string) => `repository: node(id: $repository) { ... on Repository { ${fields} } }`;

const pullQuery = (name: string, fields: string, moreVariables = '') =>
  `query ${name}($repository: ID!, $number: Int! ${moreVariables}) {
    ${inRepository(`pull: pullRequest(number: $number) { ${fields} }`)}
  }`;

export const summariesOf = (
  numbers: readonly number[],
): Operation<{ repository: Record<string, Shape.Summary | null> }, OfRepository> => ({
  text: `query Summaries($repository: ID!) {
    ${inRepository(numbers.map((number) => `pull${number}: pullRequest(number: ${number}) { ...Summary }`).join(' '))}
  } ${SUMMARY}`,
});

export const SNAPSHOT: Operation<WithPull<Shape.Snapshot>, OfPull> = {
  text: `${pullQuery(
    'Snapshot',
    `...Summary mergeStateStatus isMergeQueueEnabled mergedAt mergedBy { __typename login } mergeCommit { oid }
    removals: timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
      nodes { ... on RemovedFromMergeQueueEvent { reason createdAt } }
    }
    ${commentList()} ${reviewList()} ${threadList()}`,
  )} ${SUMMARY}`,
};

export const COMMENTS: Operation<WithPull<{ list: Page<Shape.Comment> }>, OfPull & After> = {
  text: pullQuery('Comments', `list: ${commentList('after: $after')}`, '$after: String'),
};

export const REVIEWS: Operation<WithPull<{ list: Page<Shape.Review> }>, OfPull & After> = {
  text: pullQuery('Reviews', `list: ${reviewList('after: $after')}`, '$after: String'),
};

export const THREADS: Operation<WithPull<{ list: Page<Shape.Thread> }>, OfPull & After> = {
  text: pullQuery('Threads', `list: ${threadList('after: $after')}`, '$after: String'),
};

/** It reads the repository too, so that lost access is not taken for a deleted thread. */
export const THREAD: Operation<
  { thread: Pick<Shape.Thread, 'isResolved' | 'comments'> | null },
  OfRepository & { id: string } & After
> = {
  text: `query Thread($repository: ID!, $id: ID!, $after: String) {
    ${inRepository('id')}
    thread: node(id: $id) { ... on PullRequestReviewThread { isResolved ${replyList('after: $after')} } }
  }`,
};

export const MERGE_STATE: Operation<WithPull<Shape.MergeState>, OfPull> = {
  text: pullQuery(
    'MergeState',
    `id state isDraft headRefOid baseRefName mergeable mergeStateStatus isMergeQueueEnabled isInMergeQueue
    mergeCommit { oid } headRef { target { oid } } baseRef { target { oid } refUpdateRule { requiresLinearHistory } }
    repository { mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed }`,
  ),
};

const EDITS = 'userContentEdits(first: 100) { nodes { editedAt editor { __typename login } diff } }';

export const BODY_EDITS = {
  text: `query BodyEdits($owner: String!, $repo: String!, $number: Int!) {
    repository(owner: $owner, name: $repo) {
      issueOrPullRequest(number: $number) { ... on Issue { ${EDITS} } ... on PullRequest { ${EDITS} } }
    }
  }`,
};

export const RESOLVE_THREAD: Operation<unknown, { id: string }> = {
  text: `mutation ResolveThread($id: ID!) { resolveReviewThread(input: { threadId: $id }) { clientMutationId } }`,
  permissions: 'contents=write,pull_requests=write',
};

export const MARK_READY: Operation<unknown, { id: string }> = {
  text: `mutation MarkReady($id: ID!) {
    markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId }
  }`,
  permissions: 'contents=write,pull_requests=write',
};

export const ENQUEUE: Operation<unknown, { id: string; head: string }> = {
  text: `mutation Enqueue($id: ID!, $head: GitObjectID!) {
    enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
  }`,
  permissions: 'contents=write,pull_requests=write',
};

export const DEQUEUE: Operation<unknown, { id: string }> = {
  text: `mutation Dequeue($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }`,
  permissions: 'contents=write,pull_requests=write',
};

export const REVERT: Operation<
  { result: { revertPullRequest: { number: number } } },
  { id: string; title: string; body: string }
> = {
  text: `mutation Revert($id: ID!, $title: String!, $body: String!) {
    result: revertPullRequest(input: { pullRequestId: $id, title: $title, body: $body }) { revertPullRequest { number } }
  }`,
  permissions: 'contents=write,pull_requests=write',
};
