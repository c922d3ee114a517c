import { assertScalarType, buildSchema, valueFromASTUntyped, type ValueNode } from 'graphql';
import { FILTER_TYPES } from './filter-types.js';
import { parseFilterTime } from './filter.js';

const PAGING = 'first: Int after: String includeArchived: Boolean orderBy: PaginationOrderBy';
const ENTITY = 'id: ID! createdAt: DateTime! updatedAt: DateTime! archivedAt: DateTime';
const OUTCOME = 'success: Boolean! lastSyncId: Float!';

const list = (field: string, type: string, more = ''): string =>
  `${field}(filter: ${type}Filter ${PAGING} ${more}): ${type}Connection!`;
const connection = (type: string): string => `type ${type}Connection { nodes: [${type}!]! pageInfo: PageInfo! } `;

/** The part of Linear's API that is simulated. A query that reaches beyond it fails validation. */
export const schema = buildSchema(`
  scalar DateTime
  scalar DateTimeOrDuration
  scalar JSONObject
  enum LabelGroupType { singleSelect multiSelect }
  enum PaginationOrderBy { createdAt updatedAt }
  type PageInfo { hasNextPage: Boolean! endCursor: String }
  ${['User', 'Team', 'WorkflowState', 'IssueLabel', 'Issue', 'IssueHistory', 'Comment'].map(connection).join('')}
  ${FILTER_TYPES}

  type Query {
    viewer: User!
    organization: Organization!
    team(id: String!): Team! issue(id: String!): Issue!
    ${list('users', 'User', 'includeDisabled: Boolean')} ${list('teams', 'Team')} ${list('issueLabels', 'IssueLabel')}
    ${list('issues', 'Issue')} ${list('comments', 'Comment')}
  }

  type Organization { id: ID! name: String! urlKey: String! }
  type Project { id: ID! name: String! }
  type ActorBot { id: ID name: String type: String! subType: String userDisplayName: String }
  type User {
    ${ENTITY} name: String! displayName: String! email: String! url: String!
    active: Boolean! admin: Boolean! guest: Boolean! app: Boolean! isMe: Boolean! organization: Organization!
  }
  type Team {
    ${ENTITY} key: String! name: String! parent: Team organization: Organization! securitySettings: JSONObject!
    ${list('states', 'WorkflowState')} ${list('labels', 'IssueLabel')} ${list('issues', 'Issue')}
  }
  type WorkflowState { ${ENTITY} name: String! type: String! position: Float! team: Team! }
  type IssueLabel {
    ${ENTITY} name: String! color: String! description: String isGroup: Boolean! groupType: LabelGroupType
    parent: IssueLabel team: Team inheritedFrom: IssueLabel
  }
  type Issue {
    ${ENTITY} identifier: String! previousIdentifiers: [String!]! number: Float! url: String! trashed: Boolean
    title: String! description: String priority: Float! state: WorkflowState! team: Team! project: Project
    assignee: User delegate: User creator: User botActor: ActorBot
    labelIds: [String!]! ${list('labels', 'IssueLabel')} ${list('comments', 'Comment')}
    history(${PAGING}): IssueHistoryConnection!
  }
  type IssueHistory {
    ${ENTITY} issue: Issue! actor: User actorId: String botActor: ActorBot
    addedLabels: [IssueLabel!] addedLabelIds: [String!] removedLabels: [IssueLabel!] removedLabelIds: [String!]
    fromState: WorkflowState fromStateId: String toState: WorkflowState toStateId: String
    fromAssignee: User fromAssigneeId: String toAssignee: User toAssigneeId: String
    fromTeam: Team fromTeamId: String toTeam: Team toTeamId: String
    fromDelegate: User toDelegate: User fromTitle: String toTitle: String
    updatedDescription: Boolean descriptionUpdatedBy: [User!] archived: Boolean trashed: Boolean
  }
  type Comment {
    ${ENTITY} body: String! url: String! editedAt: DateTime user: User botActor: ActorBot issue: Issue issueId: String
  }

  type Mutation {
    issueRemoveLabel(id: String! labelId: String!): IssuePayload!
    issueUpdate(id: String! input: IssueUpdateInput!): IssuePayload!
    issueLabelCreate(input: IssueLabelCreateInput!): IssueLabelPayload!
    commentCreate(input: CommentCreateInput!): CommentPayload!
  }
  input IssueUpdateInput {
    labelIds: [String!] addedLabelIds: [String!] removedLabelIds: [String!]
    stateId: String assigneeId: String delegateId: String title: String description: String
  }
  input IssueLabelCreateInput {
    id: String name: String! color: String description: String isGroup: Boolean parentId: String teamId: String
  }
  input CommentCreateInput { id: String issueId: String body: String doNotSubscribeToIssue: Boolean }
  type IssuePayload { ${OUTCOME} issue: Issue }
  type IssueLabelPayload { ${OUTCOME} issueLabel: IssueLabel! }
  type CommentPayload { ${OUTCOME} comment: Comment! }
`);

// A schema built from text has scalars that let anything through. Inside, a time is epoch milliseconds.
Object.assign(assertScalarType(schema.getType('DateTime')), {
  serialize: (time: number) => new Date(time).toISOString(),
});
Object.assign(assertScalarType(schema.getType('DateTimeOrDuration')), {
  parseValue: parseFilterTime,
  parseLiteral: (node: ValueNode) => parseFilterTime(valueFromASTUntyped(node)),
});
