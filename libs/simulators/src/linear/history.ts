import type { IssueFields } from './issue.js';
import type { Entity, Workspace } from './workspace.js';

const UNLOGGED_AFTER_CREATION_MS = 180_000;
/** Linear does not publish this figure. */
const MERGED_WITHIN_MS = 60_000;

export interface HistoryEntry extends Entity {
  by: string;
  before: IssueFields;
  after: IssueFields;
}

/** What Linear remembers of an issue's changes, which is not all of them. */
export class History {
  /** Oldest first. */
  readonly entries: HistoryEntry[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly issueCreatedAt: number,
  ) {}

  /** One actor's quick changes merge into one entry, in which a change and its undoing cancel out. */
  record(before: IssueFields, after: IssueFields, by: string): void {
    const now = this.workspace.clock.milliseconds();
    if (now - this.issueCreatedAt < UNLOGGED_AFTER_CREATION_MS) return;
    const last = this.entries.at(-1);
    if (last?.by === by && now - last.updatedAt < MERGED_WITHIN_MS) Object.assign(last, { after, updatedAt: now });
    else this.entries.push({ ...this.workspace.newEntity(), by, before, after });
  }
}
