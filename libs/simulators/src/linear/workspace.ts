import { randomUUID } from 'node:crypto';
import { Clock } from '../shared/clock.js';
import type { LinearComment, LinearIssue } from './issue.js';
import { Labels } from './labels.js';
import { found } from './linear-error.js';
import type { LinearTeam, WorkflowState } from './team.js';
import { Users } from './users.js';
import type { LinearWebhook } from './webhook.js';

export interface Entity {
  readonly id: string;
  /** Order of creation, which settles ties between equal times. */
  readonly serial: number;
  /** Epoch milliseconds, on the simulator's clock. */
  readonly createdAt: number;
  updatedAt: number;
}

export interface StoredComment {
  comment: LinearComment;
  issue: LinearIssue;
  entity: Entity;
}

/** Everything that one simulator holds. */
export class Workspace {
  readonly id = randomUUID();
  readonly urlKey = 'acme';
  readonly clock = new Clock();
  readonly users = new Users(this);
  readonly labels = new Labels(this);
  readonly teams: LinearTeam[] = [];
  readonly issues = new Map<string, LinearIssue>();
  /** Former identifiers stay, so that old links keep working. */
  readonly issuesByIdentifier = new Map<string, LinearIssue>();
  readonly comments = new Map<string, StoredComment>();
  readonly uploads = new Map<string, Buffer>();
  private readonly projects = new Map<string, { id: string; name: string }>();
  readonly webhooks: LinearWebhook[] = [];
  /** Set once the simulator is listening. */
  origin = '';
  private lastSerial = 0;

  get url(): string {
    return `${this.origin}/${this.urlKey}`;
  }

  get states(): WorkflowState[] {
    return this.teams.flatMap(({ states }) => states);
  }

  newEntity(id: string = randomUUID()): Entity {
    const now = this.clock.milliseconds();
    return { id, serial: ++this.lastSerial, createdAt: now, updatedAt: now };
  }

  state(id: string): WorkflowState {
    const state = this.states.find((candidate) => candidate.id === id);
    return found('WorkflowState', state);
  }

  /** A project exists as soon as an issue names it. */
  project(name: string): { id: string; name: string } {
    const project = this.projects.get(name) ?? { id: randomUUID(), name };
    this.projects.set(name, project);
    return project;
  }

  findIssue(idOrIdentifier: string): LinearIssue | undefined {
    return this.issues.get(this.issuesByIdentifier.get(idOrIdentifier.toUpperCase())?.id ?? idOrIdentifier);
  }

  /** By UUID or key. */
  findTeam(name: string): LinearTeam | undefined {
    return this.teams.find(({ id, key }) => id === name || key === name);
  }
}
