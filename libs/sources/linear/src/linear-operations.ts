// Every document that is sent to Linear, and nothing else: scripts/check-linear-queries.js validates each export.
// Linear charges a list by its `first`, whatever comes back, and refuses a query above 10,000 points.
import type { LinearDocument as Linear } from '@linear/sdk';
import type * as Shape from './linear-shapes.js';
import type { Operation, Page } from './linear-shapes.js';

type After = { after: string | null };
type Id = { id: string };

const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';
const STAMP = 'id updatedAt archivedAt trashed';
const ASSIGNMENT = 'assignee { id } delegate { id }';
const LABEL = 'id name isGroup parent { id name groupType } team { id }';
const ISSUE = `${STAMP} ${ASSIGNMENT} identifier number url title description createdAt
  creator { id } state { id name type } team { id key } project { name }
  labels(first: 20) { nodes { name } ${PAGE_INFO} }`;

export const VIEWER: Operation<{ viewer: Shape.Viewer }, object> = {
  text: `query Viewer { viewer { displayName } }`,
};

export const TEAM: Operation<{ teams: { nodes: Shape.DatedTeam[] } }, { filter: Linear.TeamFilter }> = {
  text: `query Team($filter: TeamFilter) { teams(filter: $filter, first: 1) { nodes { id key createdAt } } }`,
};

export const LABEL_RIGHTS: Operation<
  { viewer: Shape.Rights; teams: { nodes: Shape.GuardedTeam[] } },
  { filter: Linear.TeamFilter }
> = {
  text: `query LabelRights($filter: TeamFilter) {
    viewer { admin }
    teams(filter: $filter, first: 1) { nodes { securitySettings } }
  }`,
};

/** This costs under 3,000 points. It is ordered by creation, so an issue that is edited meanwhile keeps its place. */
export const ISSUES: Operation<
  { organization: Shape.Workspace; issues: Page<Shape.Issue> },
  { filter: Linear.IssueFilter } & After
> = {
  text: `query Issues($filter: IssueFilter, $after: String) {
    organization { id }
    issues(filter: $filter, first: 50, after: $after, orderBy: createdAt) { nodes { ${ISSUE} } ${PAGE_INFO} }
  }`,
};

export const ONE_ISSUE: Operation<{ organization: Shape.Workspace; issue: Shape.Issue }, Id> = {
  text: `query OneIssue($id: String!) { organization { id } issue(id: $id) { ${ISSUE} } }`,
};

/** This costs under 1,000 points. It reads the team's key and three lists, each of which is paged or left out separately. */
export const NEWS: Operation<
  {
    own?: Page<Shape.IssueStamp>;
    foreign?: Page<Shape.ForeignIssue>;
    comments?: Page<Shape.CommentStamp>;
    watched?: { nodes: Shape.NamedTeam[] };
  },
  {
    own: Linear.IssueFilter;
    foreign: Linear.IssueFilter;
    comments: Linear.CommentFilter;
    team: Linear.TeamFilter;
  } & Record<'ownAfter' | 'foreignAfter' | 'commentsAfter', string | null> &
    Record<'withOwn' | 'withForeign' | 'withComments', boolean>
> = {
  text: `query News(
    $own: IssueFilter, $ownAfter: String, $withOwn: Boolean!,
    $foreign: IssueFilter, $foreignAfter: String, $withForeign: Boolean!,
    $comments: CommentFilter, $commentsAfter: String, $withComments: Boolean!, $team: TeamFilter
  ) {
    watched: teams(filter: $team, first: 1) @include(if: $withForeign) { nodes { id key } }
    own: issues(filter: $own, first: 150, after: $ownAfter, orderBy: updatedAt, includeArchived: true)
      @include(if: $withOwn) { nodes { ${STAMP} } ${PAGE_INFO} }
    foreign: issues(filter: $foreign, first: 100, after: $foreignAfter, orderBy: updatedAt, includeArchived: true)
      @include(if: $withForeign) { nodes { id updatedAt previousIdentifiers } ${PAGE_INFO} }
    comments(filter: $comments, first: 50, after: $commentsAfter)
      @include(if: $withComments) { nodes { id issueId } ${PAGE_INFO} }
  }`,
};

export const HISTORY: Operation<{ issue: { history: Page<Shape.Change> } }, Id & After> = {
  text: `query History($id: String!, $after: String) {
    issue(id: $id) {
      history(first: 50, after: $after) {
        nodes {
          id updatedAt actorId actor { name } botActor { id } toStateId fromTitle toTitle updatedDescription
          fromAssigneeId toAssigneeId fromDelegate { id } toDelegate { id }
          addedLabels { id name } removedLabels { id name }
        }
        ${PAGE_INFO}
      }
    }
  }`,
};

export const COMMENTS: Operation<{ comments: Page<Shape.Comment> }, { filter: Linear.CommentFilter } & After> = {
  text: `query Comments($filter: CommentFilter, $after: String) {
    comments(filter: $filter, first: 50, after: $after) {
      nodes { id body url createdAt user { id } botActor { id } }
      ${PAGE_INFO}
    }
  }`,
};

export const DISCUSSION: Operation<{ comments: Page<Shape.NamedComment> }, { filter: Linear.CommentFilter } & After> = {
  text: `query Discussion($filter: CommentFilter, $after: String) {
    comments(filter: $filter, first: 50, after: $after) {
      nodes { id body url createdAt user { id name app } botActor { id name } }
      ${PAGE_INFO}
    }
  }`,
};

export const ISSUE_LABELS: Operation<{ issue: Id & { team: Shape.Team; labels: Page<Shape.Label> } }, Id & After> = {
  text: `query IssueLabels($id: String!, $after: String) {
    issue(id: $id) { id team { id } labels(first: 50, after: $after) { nodes { ${LABEL} } ${PAGE_INFO} } }
  }`,
};

export const LABELS: Operation<{ issueLabels: Page<Shape.Label> }, { filter: Linear.IssueLabelFilter } & After> = {
  text: `query Labels($filter: IssueLabelFilter, $after: String) {
    issueLabels(filter: $filter, first: 50, after: $after) { nodes { ${LABEL} } ${PAGE_INFO} }
  }`,
};

export const STATES: Operation<{ issue: { team: { states: Page<Shape.State> } } }, Id & After> = {
  text: `query States($id: String!, $after: String) {
    issue(id: $id) { team { states(first: 50, after: $after) { nodes { id name type } ${PAGE_INFO} } } }
  }`,
};

export const MEMBER: Operation<{ users: { nodes: Shape.Member[] } }, { filter: Linear.UserFilter }> = {
  text: `query Member($filter: UserFilter) { users(filter: $filter, first: 1) { nodes { id app } } }`,
};

export const UPDATE_ISSUE: Operation<
  { result: Shape.Success & { issue: (Shape.Assignment & { state: Shape.State }) | null } },
  Id & { input: Linear.IssueUpdateInput }
> = {
  text: `mutation UpdateIssue($id: String!, $input: IssueUpdateInput!) {
    result: issueUpdate(id: $id, input: $input) { success issue { ${ASSIGNMENT} state { id name type } } }
  }`,
};

export const REMOVE_LABEL: Operation<{ result: Shape.Success }, Id & { labelId: string }> = {
  text: `mutation RemoveLabel($id: String!, $labelId: String!) {
    result: issueRemoveLabel(id: $id, labelId: $labelId) { success }
  }`,
};

export const CREATE_LABEL: Operation<
  { result: Shape.Success & { issueLabel: Shape.Label } },
  { input: Linear.IssueLabelCreateInput }
> = {
  text: `mutation CreateLabel($input: IssueLabelCreateInput!) {
    result: issueLabelCreate(input: $input) { success issueLabel { ${LABEL} } }
  }`,
};

export const CREATE_COMMENT: Operation<{ result: Shape.Success }, { input: Linear.CommentCreateInput }> = {
  text: `mutation CreateComment($input: CommentCreateInput!) { result: commentCreate(input: $input) { success } }`,
};
