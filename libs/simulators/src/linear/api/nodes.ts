import type { HistoryEntry } from '../history.js';
import type { LinearIssue } from '../issue.js';
import type { LinearLabel } from '../labels.js';
import { found } from '../linear-error.js';
import { commentUrl } from '../payloads.js';
import type { LinearTeam, WorkflowState } from '../team.js';
import type { StoredComment, Workspace } from '../workspace.js';
import type { Node } from './paging.js';

/**
 * The workspace as one viewer's queries and filters see it. A relation is a function, so it is followed only on demand.
 * A connection is the whole list: the executor filters and pages it.
 */
export class Nodes {
  constructor(
    readonly workspace: Workspace,
    readonly viewerId: string,
  ) {}

  organization(): object {
    return { id: this.workspace.id, name: 'Acme', urlKey: this.workspace.urlKey };
  }

  user(id: string | null): Node | null {
    const actor = id === null ? null : this.workspace.users.get(id);
    if (!actor || actor.kind === 'integration') return null;
    return {
      ...actor,
      url: `${this.workspace.url}/profiles/${actor.displayName}`,
      active: true,
      admin: id === this.workspace.users.maintainerId,
      guest: false,
      app: actor.kind === 'app',
      isMe: id === this.viewerId,
      organization: () => this.organization(),
    };
  }

  team(team: LinearTeam): Node {
    const { labels, issues } = this.workspace;
    return {
      ...team.entity,
      key: team.key,
      name: team.name,
      securitySettings: { labelManagement: team.labelManagement },
      organization: () => this.organization(),
      parent: () => team.parent && this.team(team.parent),
      states: () => team.states.map((state) => this.state(state)),
      labels: () => labels.usableBy(team).map((label) => this.label(label)),
      issues: () => [...issues.values()].filter((issue) => issue.team === team).map((issue) => this.issue(issue)),
    };
  }

  state(state: WorkflowState): Node {
    return { ...state, team: () => this.team(state.team) };
  }

  label(label: LinearLabel): Node {
    return {
      ...label,
      team: () => label.team && this.team(label.team),
      parent: () => label.parent && this.label(label.parent),
      inheritedFrom: () => label.inheritedFrom && this.label(label.inheritedFrom),
    };
  }

  issue(issue: LinearIssue): Node {
    const { fields } = issue;
    return {
      ...issue.entity,
      ...fields,
      archivedAt: fields.archivedAt === null ? null : Date.parse(fields.archivedAt),
      previousIdentifiers: issue.previousIdentifiers,
      priority: 0,
      identifier: () => issue.identifier,
      url: () => issue.url,
      state: () => this.state(issue.workflowState),
      team: () => this.team(issue.team),
      project: () => (issue.project === null ? null : this.workspace.project(issue.project)),
      assignee: () => this.user(fields.assigneeId),
      delegate: () => this.user(fields.delegateId),
      creator: () => this.user(issue.author),
      botActor: () => this.bot(issue.author),
      labels: () => this.labels(fields.labelIds),
      comments: () => issue.comments.map(({ id }) => this.comment(found('Comment', this.workspace.comments.get(id)))),
      history: () => issue.history.entries.map((entry) => this.historyEntry(issue, entry)),
    };
  }

  comment(stored: StoredComment): Node {
    const { comment, issue, entity } = stored;
    return {
      ...entity,
      body: comment.body,
      issueId: issue.id,
      url: () => commentUrl(stored),
      user: () => this.user(comment.author),
      botActor: () => this.bot(comment.author),
      issue: () => this.issue(issue),
    };
  }

  /** What did not change is null, lists included. */
  private historyEntry(issue: LinearIssue, { before, after, by, ...entity }: HistoryEntry): Node {
    const added = after.labelIds.filter((id) => !before.labelIds.includes(id));
    const removed = before.labelIds.filter((id) => !after.labelIds.includes(id));
    const actor = this.user(by);
    const change = <Id>(name: string, from: Id, to: Id, node: (id: Id) => Node | null) =>
      from !== to && {
        [`from${name}`]: node(from),
        [`from${name}Id`]: from,
        [`to${name}`]: node(to),
        [`to${name}Id`]: to,
      };
    return {
      ...entity,
      issue: () => this.issue(issue),
      actor,
      actorId: actor?.id,
      botActor: this.bot(by),
      ...(added.length > 0 && { addedLabelIds: added, addedLabels: this.labels(added) }),
      ...(removed.length > 0 && { removedLabelIds: removed, removedLabels: this.labels(removed) }),
      ...change('State', before.stateId, after.stateId, (id) => this.state(this.workspace.state(id))),
      ...change('Team', before.teamId, after.teamId, (id) => this.team(found('Team', this.workspace.findTeam(id)))),
      ...change('Assignee', before.assigneeId, after.assigneeId, (id) => this.user(id)),
      ...change('Delegate', before.delegateId, after.delegateId, (id) => this.user(id)),
      ...(before.title !== after.title && { fromTitle: before.title, toTitle: after.title }),
      ...(before.description !== after.description && {
        updatedDescription: true,
        descriptionUpdatedBy: actor && [actor],
      }),
      ...(before.archivedAt !== after.archivedAt && { archived: true }),
      ...(before.trashed !== after.trashed && { trashed: true }),
    };
  }

  private labels(ids: readonly string[]): Node[] {
    return ids.map((id) => this.label(this.workspace.labels.get(id)));
  }

  private bot(id: string): object | null {
    const { kind, name } = this.workspace.users.get(id);
    return kind === 'integration' ? { id, name, type: 'integration' } : null;
  }
}
