import { isMarker } from './markers.js';
import type { ItemEvent } from './selection.js';
import { withoutNames } from './text.js';

/** An issue, pull request or ticket, in one shape for all trackers. A field that a tracker lacks is empty. */
export interface Item {
  kind: 'issue' | 'pull_request';
  provider: string;
  projectId: string;
  ref: string;
  url: string;
  number: number | null;
  /** `owner/repo`. */
  repository: string;
  /** The names that still lead to a renamed repository. Other items have none. */
  formerRepositories?: string[];
  title: string;
  body: string;
  author: string;
  state: string;
  isClosed: boolean;
  labels: string[];
  assignees: string[];
  /** Pending reviewers: user logins and team slugs. */
  reviewers: string[];
  isDraft: boolean;
  baseBranch: string;
  headBranch: string;
  headSha: string;
  /** Whether a pull request's branch is in another repository, where the tracker has said. */
  isFork?: boolean;
  isMerged: boolean;
  /** Its workspace, on a source whose accounts are a workspace's members. */
  workspaceId: string;
  /** The name of the tracker's own project that it is in. */
  group: string;
  /** A bead's type, such as `bug` or `epic`. Other items have none. */
  issueType?: string;
  /** The id of a bead's parent, if it has one. */
  parent?: string;
}

/** A comment, review, failed check or message: an event that leaves the item unchanged. Unused fields are empty. */
export interface Occurrence {
  type: 'comment' | 'pr_review' | 'check_failed' | 'message';
  /** Unique within the item and type. */
  id: string;
  author: string;
  body: string;
  url: string;
  /** A review's state, a check's name, or a message's channel. */
  label: string;
  /** Set where a source trusts everyone, for what an integration wrote. */
  isBot?: boolean | undefined;
}

export interface Changes {
  labelsAdded: string[];
  labelsRemoved: string[];
  assigneesAdded: string[];
  assigneesRemoved: string[];
  reviewersAdded: string[];
}

export type Membership = Pick<Item, 'labels' | 'assignees' | 'reviewers'>;

export const NO_MEMBERS: Membership = { labels: [], assignees: [], reviewers: [] };

type Sparse<T> = { [Key in keyof T]?: T[Key] | null | undefined };

export function toItem(fields: Sparse<Item>): Item {
  return {
    kind: fields.kind ?? 'issue',
    provider: fields.provider ?? '',
    projectId: fields.projectId ?? '',
    ref: fields.ref ?? '',
    url: fields.url ?? '',
    number: fields.number ?? null,
    repository: fields.repository ?? '',
    ...(fields.formerRepositories?.length && { formerRepositories: fields.formerRepositories }),
    title: fields.title ?? '',
    body: fields.body ?? '',
    author: fields.author ?? '',
    state: fields.state ?? '',
    isClosed: fields.isClosed ?? fields.state?.trim().toLowerCase() === 'closed',
    labels: fields.labels ?? [],
    assignees: fields.assignees ?? [],
    reviewers: fields.reviewers ?? [],
    isDraft: fields.isDraft ?? false,
    baseBranch: fields.baseBranch ?? '',
    headBranch: fields.headBranch ?? '',
    headSha: fields.headSha ?? '',
    ...(typeof fields.isFork === 'boolean' && { isFork: fields.isFork }),
    isMerged: fields.isMerged ?? false,
    workspaceId: fields.workspaceId ?? '',
    group: fields.group ?? '',
    ...(fields.issueType && { issueType: fields.issueType }),
    ...(fields.parent && { parent: fields.parent }),
  };
}

export function toChanges(fields: Sparse<Changes>): Changes {
  return {
    labelsAdded: fields.labelsAdded ?? [],
    labelsRemoved: fields.labelsRemoved ?? [],
    assigneesAdded: fields.assigneesAdded ?? [],
    assigneesRemoved: fields.assigneesRemoved ?? [],
    reviewersAdded: fields.reviewersAdded ?? [],
  };
}

/** The labels that clauses and prompts see. */
export function plainLabels(labels: readonly string[]): string[] {
  return labels.filter((label) => !isMarker(label));
}

export function changesBetween(before: Membership, after: Membership): Changes {
  return {
    labelsAdded: plainLabels(withoutNames(after.labels, before.labels)),
    labelsRemoved: plainLabels(withoutNames(before.labels, after.labels)),
    assigneesAdded: withoutNames(after.assignees, before.assignees),
    assigneesRemoved: withoutNames(before.assignees, after.assignees),
    reviewersAdded: withoutNames(after.reviewers, before.reviewers),
  };
}

/** The part of `changes` that `item` still shows: added and still there, removed and still absent. */
export function lastingChanges(changes: Changes, item: Membership): Changes {
  const stillThere = (names: string[], present: string[]) => withoutNames(names, withoutNames(names, present));
  return {
    labelsAdded: stillThere(changes.labelsAdded, item.labels),
    labelsRemoved: withoutNames(changes.labelsRemoved, item.labels),
    assigneesAdded: stillThere(changes.assigneesAdded, item.assignees),
    assigneesRemoved: withoutNames(changes.assigneesRemoved, item.assignees),
    reviewersAdded: stillThere(changes.reviewersAdded, item.reviewers),
  };
}

/** The item as it was before an event's change. */
export function itemBefore({ item, changes, replaced }: Pick<ItemEvent, 'item' | 'changes' | 'replaced'>): Item {
  if (!changes) return item;
  return {
    ...item,
    ...replaced,
    labels: [...withoutNames(item.labels, changes.labelsAdded), ...changes.labelsRemoved],
    assignees: [...withoutNames(item.assignees, changes.assigneesAdded), ...changes.assigneesRemoved],
    reviewers: withoutNames(item.reviewers, changes.reviewersAdded),
  };
}

export function mergeChanges(earlier: Changes | null, later: Changes | null): Changes | null {
  if (!earlier || !later) return earlier ?? later;
  const union = (key: keyof Changes) => [...earlier[key], ...withoutNames(later[key], earlier[key])];
  return {
    labelsAdded: union('labelsAdded'),
    labelsRemoved: union('labelsRemoved'),
    assigneesAdded: union('assigneesAdded'),
    assigneesRemoved: union('assigneesRemoved'),
    reviewersAdded: union('reviewersAdded'),
  };
}

/** Reads a ref such as `acme/shop#12`. */
export function parseRepositoryRef(ref: string): { repository: string; number: number } | undefined {
  const [, repository, number] = /^([\w.-]+\/[\w.-]+)#([1-9]\d{0,9})$/.exec(ref) ?? [];
  return repository ? { repository, number: Number(number) } : undefined;
}
