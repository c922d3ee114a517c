import { LinearIssue } from './issue.js';
import { invalidInput } from './linear-error.js';
import type { Entity, Workspace } from './workspace.js';

const STATE_TYPES = {
  Triage: 'triage',
  Backlog: 'backlog',
  Todo: 'unstarted',
  'In Progress': 'started',
  'In Review': 'started',
  Done: 'completed',
  Canceled: 'canceled',
};

export interface WorkflowState extends Entity {
  name: string;
  type: string;
  position: number;
  team: LinearTeam;
}

export interface NewIssue {
  title: string;
  body?: string | null;
  /** Names. A missing label is created in the team. */
  labels?: string[];
  /** A name. Defaults to Todo. */
  state?: string;
  /** A name. */
  project?: string;
  /** User ids. */
  assignee?: string | null;
  by?: string;
}

export class LinearTeam {
  readonly entity: Entity;
  readonly states: WorkflowState[] = [];
  /** Who may make its labels. Of the simulated users, only the maintainer is an owner. */
  labelManagement: 'member' | 'owner' = 'member';
  private lastNumber = 0;

  constructor(
    readonly workspace: Workspace,
    public key: string,
    readonly name: string,
    readonly parent: LinearTeam | null,
  ) {
    this.entity = workspace.newEntity();
    for (const [state, type] of Object.entries(STATE_TYPES)) this.addState(state, type);
    for (const label of workspace.labels.list()) {
      if (parent && label.team === parent) workspace.labels.inherit(label, this);
    }
  }

  get id(): string {
    return this.entity.id;
  }

  /** Its issues get new identifiers, without an update or a webhook. The old ones still find them. */
  changeKey(key: string): void {
    const issues = [...this.workspace.issues.values()].filter((issue) => issue.team === this);
    for (const issue of issues) issue.previousIdentifiers.push(issue.identifier);
    this.key = key;
    for (const issue of issues) this.workspace.issuesByIdentifier.set(issue.identifier, issue);
  }

  addState(name: string, type: string): void {
    this.states.push({ ...this.workspace.newEntity(), name, type, position: this.states.length, team: this });
  }

  state(id: string): WorkflowState {
    const state = this.workspace.state(id);
    if (state.team !== this) throw invalidInput('Discrepancy between issue team and state');
    return state;
  }

  stateNamed(name: string): WorkflowState {
    const state = this.states.find((candidate) => candidate.name === name);
    if (!state) throw new Error(`${this.key} has no state "${name}".`);
    return state;
  }

  openIssue(options: NewIssue): LinearIssue {
    return new LinearIssue(this, options);
  }

  nextNumber(): number {
    return ++this.lastNumber;
  }
}
