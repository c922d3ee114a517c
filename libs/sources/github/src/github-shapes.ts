/** A GraphQL document. `types` is never set: it only ties the answer and the variables to the text. */
export interface Operation<Data, Variables> {
  text: string;
  /** What it needs, in the form of REST's permissions header. GraphQL's refusals name no permission. */
  permissions?: string;
  types?: { data: Data; variables: Variables };
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export interface Actor {
  __typename: string;
  login: string;
}

type Commit = { oid: string };
type Branch = { target: Commit | null };
type Counts = { state: string; count: number }[] | null;

export interface Authored {
  fullDatabaseId: string;
  author: Actor | null;
  body: string;
  url: string;
  viewerDidAuthor: boolean;
  lastEditedAt: string | null;
}

export interface Comment extends Authored {
  createdAt: string;
}

export interface Review extends Authored {
  state: 'PENDING' | 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'DISMISSED';
  submittedAt: string | null;
  commit: Commit | null;
}

export interface ThreadComment extends Comment {
  publishedAt: string | null;
  state: 'PENDING' | 'SUBMITTED';
  diffHunk: string;
  pullRequestReview: { fullDatabaseId: string } | null;
}

export interface Thread {
  id: string;
  path: string;
  line: number | null;
  originalLine: number | null;
  isResolved: boolean;
  isOutdated: boolean;
  comments: Page<ThreadComment>;
}

export interface PullState {
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  isDraft: boolean;
  isInMergeQueue: boolean;
  mergeable: 'MERGEABLE' | 'CONFLICTING' | 'UNKNOWN';
  headRefOid: string;
  headRef: Branch | null;
  baseRefName: string;
  baseRef: Branch | null;
}

export interface Rollup {
  state: 'SUCCESS' | 'PENDING' | 'EXPECTED' | 'FAILURE' | 'ERROR';
  contexts: { totalCount: number; checkRunCountsByState: Counts; statusContextCountsByState: Counts };
}

export interface Summary extends PullState {
  updatedAt: string;
  totalCommentsCount: number | null;
  reviewDecision: 'APPROVED' | 'CHANGES_REQUESTED' | 'REVIEW_REQUIRED' | null;
  threadStates: { totalCount: number; nodes: { isResolved: boolean }[] };
  /** Null when the head has no check, and when the credential was refused this field. */
  statusCheckRollup: Rollup | null;
}

interface Merging {
  mergeStateStatus: 'BEHIND' | 'BLOCKED' | 'CLEAN' | 'DIRTY' | 'DRAFT' | 'HAS_HOOKS' | 'UNKNOWN' | 'UNSTABLE';
  isMergeQueueEnabled: boolean;
  mergeCommit: Commit | null;
}

export interface Snapshot extends Summary, Merging {
  mergedAt: string | null;
  mergedBy: Actor | null;
  removals: { nodes: { reason: string | null; createdAt: string }[] };
  comments: Page<Comment>;
  reviews: Page<Review>;
  reviewThreads: Page<Thread>;
}

export interface MergeState extends PullState, Merging {
  id: string;
  baseRef: (Branch & { refUpdateRule: { requiresLinearHistory: boolean } | null }) | null;
  repository: { mergeCommitAllowed: boolean; squashMergeAllowed: boolean; rebaseMergeAllowed: boolean };
}
