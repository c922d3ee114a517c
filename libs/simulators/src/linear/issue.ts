import { isDeepStrictEqual } from 'node:util';
import { History } from './history.js';
import { found, invalidInput } from './linear-error.js';
import { announceComment, announceIssue } from './payloads.js';
import type { LinearTeam, NewIssue, WorkflowState } from './team.js';
import type { Entity, Workspace } from './workspace.js';

export interface LinearComment {
  id: string;
  /** A user id. */
  author: string;
  body: string;
}

/** What can change, under Linear's names. Replaced whole on each change, so history can keep the old value. */
export type IssueFields = Readonly<{
  teamId: string;
  number: number;
  title: string;
  description: string | null;
  stateId: string;
  /** Sorted, so that equal sets compare equal. */
  labelIds: readonly string[];
  assigneeId: string | null;
  delegateId: string | null;
  archivedAt: string | null;
  trashed: true | null;
}>;

/** A live issue. A change takes effect at once and is sent to the webhooks; one that changes nothing leaves no trace. */
export class LinearIssue {
  readonly workspace: Workspace;
  readonly entity: Entity;
  readonly author: string;
  readonly project: string | null;
  readonly history: History;
  /** Oldest first. */
  readonly comments: LinearComment[] = [];
  readonly previousIdentifiers: string[] = [];
  fields: IssueFields;
  /** In the order they were applied. */
  private appliedLabelIds: readonly string[];

  constructor(team: LinearTeam, { title, body, labels = [], state = 'Todo', assignee, project, by }: NewIssue) {
    const { workspace } = team;
    this.workspace = workspace;
    this.entity = workspace.newEntity();
    this.author = this.actor(by);
    this.project = project ?? null;
    this.history = new History(workspace, this.entity.createdAt);
    this.appliedLabelIds = [...new Set(labels.map((name) => workspace.labels.ensure(name, team).id))];
    this.fields = this.checked({
      teamId: team.id,
      number: team.nextNumber(),
      title,
      description: body || null,
      stateId: team.stateNamed(state).id,
      labelIds: this.appliedLabelIds,
      assigneeId: assignee ?? null,
      delegateId: null,
      archivedAt: null,
      trashed: null,
    });
    workspace.issues.set(this.id, this);
    workspace.issuesByIdentifier.set(this.identifier, this);
    announceIssue(this, 'create', this.author);
  }

  get id(): string {
    return this.entity.id;
  }

  get team(): LinearTeam {
    return found('Team', this.workspace.findTeam(this.fields.teamId));
  }

  get identifier(): string {
    return `${this.team.key}-${this.fields.number}`;
  }

  get url(): string {
    const slug = this.title.toLowerCase().match(/[a-z\d]+/g) ?? [];
    return `${this.workspace.url}/issue/${this.identifier}/${slug.join('-')}`;
  }

  get title(): string {
    return this.fields.title;
  }

  get body(): string | null {
    return this.fields.description;
  }

  get workflowState(): WorkflowState {
    return this.team.state(this.fields.stateId);
  }

  get state(): string {
    return this.workflowState.name;
  }

  get labels(): string[] {
    return this.appliedLabelIds.map((id) => this.workspace.labels.get(id).name);
  }

  get assignee(): string | null {
    return this.fields.assigneeId;
  }

  get delegate(): string | null {
    return this.fields.delegateId;
  }

  /** As in Linear's app, and unlike its API, a child of a single-select group replaces its sibling. */
  addLabel(name: string, by?: string): void {
    const { labels } = this.workspace;
    const { id, parent } = labels.ensure(name, this.team);
    const isExclusive = parent && parent.groupType !== 'multiSelect';
    const kept = this.fields.labelIds.filter((other) => !isExclusive || labels.get(other).parent !== parent);
    this.update({ labelIds: [...kept, id] }, by);
  }

  removeLabel(name: string, by?: string): void {
    const label = this.workspace.labels.find(name, this.team);
    this.update({ labelIds: this.fields.labelIds.filter((id) => id !== label?.id) }, by);
  }

  setState(name: string, by?: string): void {
    this.update({ stateId: this.team.stateNamed(name).id }, by);
  }

  assign(assigneeId: string | null, by?: string): void {
    this.update({ assigneeId }, by);
  }

  delegateTo(delegateId: string | null, by?: string): void {
    this.update({ delegateId }, by);
  }

  edit({ title = this.title, body = this.body }: { title?: string; body?: string | null }, by?: string): void {
    this.update({ title, description: body || null }, by);
  }

  /** Leaves the issue's `updatedAt` alone, so polling issues does not reveal it. */
  comment(body: string, by?: string, id?: string): LinearComment {
    const entity = this.workspace.newEntity(id);
    if (this.workspace.comments.has(entity.id)) {
      throw invalidInput(`Conflict on insert of Comment: entity with id ${entity.id} already exists`);
    }
    const comment = { id: entity.id, author: this.actor(by), body };
    this.comments.push(comment);
    const stored = { comment, issue: this, entity };
    this.workspace.comments.set(comment.id, stored);
    announceComment(stored);
    return comment;
  }

  archive(by?: string): void {
    this.update({ archivedAt: this.archivalTime() }, by);
  }

  /** Moves the issue to the trash. It leaves the lists like an archived issue, but can still be read by id. */
  delete(by?: string): void {
    this.update({ archivedAt: this.archivalTime(), trashed: true }, by);
  }

  /** Deletes the issue for good, with no webhook. Reading it gives "Entity not found" from then on. */
  purge(): void {
    this.workspace.issues.delete(this.id);
    for (const { id } of this.comments) this.workspace.comments.delete(id);
  }

  /** Takes a new identifier. The state and labels are matched by name, and a label the new team lacks is dropped. */
  moveTo(team: LinearTeam, by?: string): void {
    if (team === this.team) return;
    const state = team.states.find(({ name }) => name === this.state) ?? team.stateNamed('Todo');
    const labelIds = this.labels.flatMap((name) => this.workspace.labels.find(name, team)?.id ?? []);
    this.previousIdentifiers.push(this.identifier);
    this.update({ teamId: team.id, number: team.nextNumber(), stateId: state.id, labelIds }, by);
    this.workspace.issuesByIdentifier.set(this.identifier, this);
  }

  /** Applies all of the changes, or throws and applies none. */
  update(changes: Partial<IssueFields>, by?: string): void {
    const actor = this.actor(by);
    const before = this.fields;
    const after = this.checked({ ...before, ...changes });
    const replaced = Object.entries(before).filter(
      ([name, value]) => !isDeepStrictEqual(value, after[name as keyof IssueFields]),
    );
    if (replaced.length === 0) return;

    const updatedFrom = { ...Object.fromEntries(replaced), updatedAt: new Date(this.entity.updatedAt) };
    const applied = new Set([...this.appliedLabelIds, ...(changes.labelIds ?? [])]);
    this.appliedLabelIds = [...applied].filter((id) => after.labelIds.includes(id));
    this.fields = after;
    this.entity.updatedAt = this.workspace.clock.milliseconds();
    this.history.record(before, after, actor);
    if (after.trashed && !before.trashed) announceIssue(this, 'remove', actor);
    else announceIssue(this, 'update', actor, updatedFrom);
  }

  private checked(fields: IssueFields): IssueFields {
    const team = found('Team', this.workspace.findTeam(fields.teamId));
    const labelIds = [...new Set(fields.labelIds)].sort();
    team.state(fields.stateId);
    this.workspace.labels.checkApplicable(labelIds, team);
    for (const id of [fields.assigneeId, fields.delegateId]) if (id !== null) this.workspace.users.get(id);
    return { ...fields, labelIds };
  }

  private actor(by = this.workspace.users.maintainerId): string {
    return this.workspace.users.get(by).id;
  }

  private archivalTime(): string {
    return this.fields.archivedAt ?? new Date(this.workspace.clock.milliseconds()).toISOString();
  }
}
