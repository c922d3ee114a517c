import { randomBytes, randomUUID } from 'node:crypto';
import { BdError } from './flags.js';

const STATUSES = ['open', 'in_progress', 'blocked', 'deferred', 'closed', 'pinned', 'hooked'];

/** Every other type can be ready, an epic with open children included. */
const NEVER_READY = ['merge-request', 'gate', 'molecule', 'message', 'agent', 'role', 'rig'];

const now = () => new Date().toISOString().replace(/\.\d+Z$/, 'Z');

export type BeadFields = Partial<
  Pick<
    SimulatedBead,
    | 'description'
    | 'labels'
    | 'assignee'
    | 'priority'
    | 'externalRef'
    | 'metadata'
    | 'author'
    | 'type'
    | 'parent'
    | 'deferUntil'
  >
> & { title: string };

export class SimulatedBead {
  title = '';
  description = '';
  type = 'task';
  status = 'open';
  priority = 2;
  assignee = '';
  author = 'maintainer';
  labels: string[] = [];
  externalRef = '';
  metadata: Record<string, string> = {};
  closeReason = '';
  /** An ISO time. Until then the bead and its children stay open, and are not ready. */
  deferUntil = '';
  parent: SimulatedBead | undefined;
  blockers: SimulatedBead[] = [];
  readonly comments: { id: string; issue_id: string; author: string; text: string; created_at: string }[] = [];
  readonly #store: SimulatedStore;
  private readonly createdAt = now();
  private updatedAt = this.createdAt;

  constructor(
    readonly id: string,
    store: SimulatedStore,
  ) {
    this.#store = store;
  }

  get isReady(): boolean {
    return this.status === 'open' && !NEVER_READY.includes(this.type) && !this.isWaiting && !this.parent?.isWaiting;
  }

  /** What it depends on, each with the type of the link. */
  get links(): [SimulatedBead, string][] {
    const blocking = this.blockers.map((blocker): [SimulatedBead, string] => [blocker, 'blocks']);
    return this.parent ? [[this.parent, 'parent-child'], ...blocking] : blocking;
  }

  edit(fields: Partial<BeadFields & { status: string }>): void {
    if (fields.status && !STATUSES.includes(fields.status)) throw new BdError(`invalid status "${fields.status}"`);
    Object.assign(this, fields, fields.status && { closeReason: '' });
    this.updatedAt = now();
  }

  /** Before 1.0 only the assignee is looked at, so a closed or deferred bead can be claimed, and a repeat is refused. */
  claim(actor: string, { isBefore1 = false } = {}): void {
    const isRepeat = !isBefore1 && this.assignee === actor;
    if (isRepeat && this.status === 'in_progress') return;
    if (this.assignee && !isRepeat) throw new BdError(`issue already claimed by ${this.assignee}`);
    if (!isBefore1 && this.status !== 'open') throw new BdError(`issue not claimable: status ${this.status}`);
    this.edit({ assignee: actor, status: 'in_progress' });
  }

  /** A closed bead keeps its assignee. An epic closes with its last child. */
  close(reason = 'Closed', { force = false } = {}): void {
    const children = this.type === 'epic' ? this.openChildren.length : 0;
    if (children && !force)
      throw new BdError(`cannot close epic ${this.id}: ${children} open child issue(s); close children first`);
    const blockers = this.openBlockers.map(({ id }) => id).join(' ');
    if (blockers && !force)
      throw new BdError(`cannot close ${this.id}: blocked by open issues [${blockers}] (use --force to override)`);
    this.edit({ status: 'closed' });
    this.closeReason = reason;
    const { parent } = this;
    if (parent?.type === 'epic' && parent.status !== 'closed' && !parent.openChildren.length)
      parent.close('all steps complete', { force: true });
  }

  /** A reopened bead keeps its assignee and its labels. */
  reopen(): void {
    this.edit({ status: 'open', deferUntil: '' });
  }

  /** A comment does not change the bead's update time. */
  comment(text: string, author = 'maintainer'): void {
    this.comments.push({ id: randomUUID(), issue_id: this.id, author, text, created_at: now() });
  }

  /** Empty fields are left out. */
  view(more: object = {}): object {
    const optional = {
      description: this.description,
      assignee: this.assignee,
      external_ref: this.externalRef,
      close_reason: this.closeReason,
      labels: this.labels,
      defer_until: this.deferUntil,
      parent: this.parent?.id ?? '',
    };
    return {
      id: this.id,
      title: this.title,
      status: this.status,
      priority: this.priority,
      issue_type: this.type,
      created_at: this.createdAt,
      created_by: this.author,
      updated_at: this.updatedAt,
      ...Object.fromEntries(Object.entries(optional).filter(([, value]) => value.length)),
      ...more,
    };
  }

  private get isWaiting(): boolean {
    return this.openBlockers.length > 0 || Date.parse(this.deferUntil) > Date.now();
  }

  private get openBlockers(): SimulatedBead[] {
    return this.blockers.filter(({ status }) => status !== 'closed');
  }

  private get openChildren(): SimulatedBead[] {
    return this.#store.beads.filter(({ parent, status }) => parent === this && status !== 'closed');
  }
}

export class SimulatedStore {
  beads: SimulatedBead[] = [];

  constructor(
    /** The folder that holds `.beads`. */
    readonly path: string,
    private readonly prefix: string,
  ) {}

  /** A child starts with its parent's labels. */
  add(fields: BeadFields): SimulatedBead {
    const bead = Object.assign(new SimulatedBead(`${this.prefix}-${randomBytes(4).toString('hex')}`, this), fields);
    bead.labels = [...new Set([...bead.labels, ...(bead.parent?.labels ?? [])])];
    this.beads.push(bead);
    return bead;
  }

  /** Also removes the links to the bead. */
  delete(bead: SimulatedBead): void {
    this.beads = this.beads.filter((other) => other !== bead);
    for (const other of this.beads) {
      other.blockers = other.blockers.filter((blocker) => blocker !== bead);
      if (other.parent === bead) other.parent = undefined;
    }
  }

  get(id = ''): SimulatedBead {
    const bead = this.beads.find((known) => known.id === id);
    if (bead) return bead;
    throw new BdError(`no issue found matching "${id}"`, { error: 'no issues found matching the provided IDs' });
  }
}
