import type { LinearDocument as Linear } from '@linear/sdk';

/** A GraphQL document. `types` is never set: it only ties the answer and the variables to the text. */
export interface Operation<Data, Variables> {
  text: string;
  types?: { data: Data; variables: Variables };
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

type AsJson<Value> = Value extends Date ? string : Value extends undefined ? null : Value;

/** Some fields of one of the SDK's types, as they arrive. */
type Fields<Type, Keys extends keyof Type> = { [Key in Keys]-?: AsJson<Type[Key]> };

type User = Fields<Linear.User, 'id'>;
type Bot = Fields<Linear.ActorBot, 'id'>;
type NamedLabel = Fields<Linear.IssueLabel, 'id' | 'name'>;
type LabelGroup = NamedLabel & { groupType: `${NonNullable<Linear.IssueLabel['groupType']>}` | null };

export type Rights = Fields<Linear.User, 'admin'>;
export type GuardedTeam = { securitySettings: { labelManagement?: `${Linear.TeamRoleType}` } };
export type Viewer = Fields<Linear.User, 'displayName'>;
export type Workspace = Fields<Linear.Organization, 'id'>;
export type Team = Fields<Linear.Team, 'id'>;
export type NamedTeam = Fields<Linear.Team, 'id' | 'key'>;
export type DatedTeam = NamedTeam & Fields<Linear.Team, 'createdAt'>;
export type State = Fields<Linear.WorkflowState, 'id' | 'name' | 'type'>;
export type Member = Fields<Linear.User, 'id' | 'app'>;
export type Assignment = { assignee: User | null; delegate: User | null };
export type Success = Fields<Linear.IssuePayload, 'success'>;

export type Label = NamedLabel &
  Fields<Linear.IssueLabel, 'isGroup'> & { parent: LabelGroup | null; team: Team | null };

export type IssueStamp = Fields<Linear.Issue, 'id' | 'updatedAt' | 'archivedAt' | 'trashed'>;

export type ForeignIssue = Fields<Linear.Issue, 'id' | 'updatedAt' | 'previousIdentifiers'>;

export type Issue = IssueStamp &
  Assignment &
  Fields<Linear.Issue, 'identifier' | 'number' | 'url' | 'title' | 'description' | 'createdAt'> & {
    creator: User | null;
    state: State;
    team: NamedTeam;
    project: Fields<Linear.Project, 'name'> | null;
    labels: Page<Fields<Linear.IssueLabel, 'name'>>;
  };

export type CommentStamp = Fields<Linear.Comment, 'id' | 'issueId'>;

export type Comment = Fields<Linear.Comment, 'id' | 'body' | 'url' | 'createdAt'> & {
  user: User | null;
  botActor: Bot | null;
};

export type NamedComment = Omit<Comment, 'user' | 'botActor'> & {
  user: Fields<Linear.User, 'id' | 'name' | 'app'> | null;
  botActor: Fields<Linear.ActorBot, 'id' | 'name'> | null;
};

export type Change = Fields<
  Linear.IssueHistory,
  | 'id'
  | 'updatedAt'
  | 'actorId'
  | 'fromAssigneeId'
  | 'toAssigneeId'
  | 'toStateId'
  | 'fromTitle'
  | 'toTitle'
  | 'updatedDescription'
> & {
  actor: Fields<Linear.User, 'name'> | null;
  botActor: Bot | null;
  fromDelegate: User | null;
  toDelegate: User | null;
  addedLabels: NamedLabel[] | null;
  removedLabels: NamedLabel[] | null;
};
