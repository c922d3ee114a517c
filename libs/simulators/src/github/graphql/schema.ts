import { buildSchema, type GraphQLSchema } from 'graphql';

const PAGING = 'first: Int last: Int after: String';
const ACTOR = 'implements Actor { login: String! }';
const EDITS = `editor: Actor userContentEdits(${PAGING}): UserContentEditConnection`;
const AUTHORED =
  'fullDatabaseId: BigInt author: Actor body: String! url: URI! viewerDidAuthor: Boolean! lastEditedAt: DateTime';

const CONNECTIONS = 'UserContentEdit IssueComment PullRequestReview PullRequestReviewThread PullRequestReviewComment';
const connection = (type: string) => `type ${type}Connection { nodes: [${type}] pageInfo: PageInfo! totalCount: Int! }`;

const TYPES = `
  scalar BigInt scalar DateTime scalar GitObjectID scalar URI
  interface Node { id: ID! }
  interface Actor { login: String! }
  interface Comment { ${EDITS} }
  interface GitObject { oid: GitObjectID! }
  type User ${ACTOR}
  type Bot ${ACTOR}
  type PageInfo { hasNextPage: Boolean! endCursor: String }
  ${CONNECTIONS.split(' ').map(connection).join(' ')}

  type Query { node(id: ID!): Node repository(owner: String! name: String!): Repository }
  type Repository implements Node {
    id: ID! mergeCommitAllowed: Boolean! squashMergeAllowed: Boolean! rebaseMergeAllowed: Boolean!
    pullRequest(number: Int!): PullRequest issueOrPullRequest(number: Int!): IssueOrPullRequest
  }
  union IssueOrPullRequest = Issue | PullRequest
  type Issue implements Comment { ${EDITS} }
  type UserContentEdit { editedAt: DateTime! editor: Actor diff: String }
  type Commit implements GitObject { oid: GitObjectID! }
  type Ref { target: GitObject refUpdateRule: RefUpdateRule }
  type RefUpdateRule { requiresLinearHistory: Boolean! }

  type PullRequest implements Node & Comment {
    ${EDITS} id: ID! number: Int! repository: Repository! state: PullRequestState! isDraft: Boolean! updatedAt: DateTime!
    headRefOid: GitObjectID! headRef: Ref baseRefName: String! baseRef: Ref
    mergeable: MergeableState! mergeStateStatus: MergeStateStatus! isInMergeQueue: Boolean! isMergeQueueEnabled: Boolean!
    mergedAt: DateTime mergedBy: Actor mergeCommit: Commit
    totalCommentsCount: Int reviewDecision: PullRequestReviewDecision statusCheckRollup: StatusCheckRollup
    comments(${PAGING}): IssueCommentConnection!
    reviews(${PAGING}): PullRequestReviewConnection
    reviewThreads(${PAGING}): PullRequestReviewThreadConnection!
    timelineItems(${PAGING} itemTypes: [PullRequestTimelineItemsItemType!]): PullRequestTimelineItemsConnection!
  }
  enum PullRequestState { OPEN CLOSED MERGED }
  enum MergeableState { MERGEABLE CONFLICTING UNKNOWN }
  enum MergeStateStatus { BEHIND BLOCKED CLEAN DIRTY UNKNOWN UNSTABLE }
  enum PullRequestReviewDecision { APPROVED CHANGES_REQUESTED REVIEW_REQUIRED }
  enum PullRequestTimelineItemsItemType { REMOVED_FROM_MERGE_QUEUE_EVENT }
  ${connection('PullRequestTimelineItems')}
  union PullRequestTimelineItems = RemovedFromMergeQueueEvent
  type RemovedFromMergeQueueEvent { reason: String createdAt: DateTime! }

  type IssueComment { ${AUTHORED} createdAt: DateTime! }
  type PullRequestReview { ${AUTHORED} state: PullRequestReviewState! submittedAt: DateTime commit: Commit }
  enum PullRequestReviewState { PENDING APPROVED CHANGES_REQUESTED COMMENTED DISMISSED }
  type PullRequestReviewThread implements Node {
    id: ID! path: String! line: Int originalLine: Int isResolved: Boolean! isOutdated: Boolean!
    comments(${PAGING}): PullRequestReviewCommentConnection!
  }
  type PullRequestReviewComment {
    ${AUTHORED} createdAt: DateTime! publishedAt: DateTime state: PullRequestReviewCommentState! diffHunk: String!
    pullRequestReview: PullRequestReview
  }
  enum PullRequestReviewCommentState { PENDING SUBMITTED }

  type StatusCheckRollup { state: StatusState! contexts(${PAGING}): StatusCheckRollupContextConnection! }
  type StatusCheckRollupContextConnection {
    totalCount: Int! checkRunCountsByState: [CheckRunStateCount!] statusContextCountsByState: [StatusContextStateCount!]
  }
  type CheckRunStateCount { state: CheckRunState! count: Int! }
  type StatusContextStateCount { state: StatusState! count: Int! }
  enum StatusState { SUCCESS PENDING FAILURE ERROR }
  enum CheckRunState { IN_PROGRESS SUCCESS FAILURE NEUTRAL CANCELLED SKIPPED TIMED_OUT ACTION_REQUIRED STALE }

  type Mutation {
    resolveReviewThread(input: ResolveReviewThreadInput!): ResolveReviewThreadPayload
    markPullRequestReadyForReview(input: MarkPullRequestReadyForReviewInput!): MarkPullRequestReadyForReviewPayload
    enqueuePullRequest(input: EnqueuePullRequestInput!): EnqueuePullRequestPayload
    dequeuePullRequest(input: DequeuePullRequestInput!): DequeuePullRequestPayload
    revertPullRequest(input: RevertPullRequestInput!): RevertPullRequestPayload
  }
  input ResolveReviewThreadInput { threadId: ID! }
  input MarkPullRequestReadyForReviewInput { pullRequestId: ID! }
  input EnqueuePullRequestInput { pullRequestId: ID! expectedHeadOid: GitObjectID }
  input DequeuePullRequestInput { id: ID! }
  input RevertPullRequestInput { pullRequestId: ID! title: String body: String }
  type ResolveReviewThreadPayload { clientMutationId: String }
  type MarkPullRequestReadyForReviewPayload { clientMutationId: String }
  type EnqueuePullRequestPayload { clientMutationId: String }
  type DequeuePullRequestPayload { clientMutationId: String }
  type RevertPullRequestPayload { revertPullRequest: PullRequest }
`;

let schema: GraphQLSchema | undefined;

/** The part of GitHub's schema that is simulated. A test holds it to the published one. */
export const simulatedSchema = () => (schema ??= buildSchema(TYPES));
