import type { NewEvent } from '#platform/events';
import { mapFacts, triggersOf, type ItemEvent, type ItemText, type TriggerType } from '#rules';
import type { StoredItem } from './stored-item.entity.js';

/** The data of an event that routing decides. */
export interface RoutableEvent extends ItemEvent {
  /** On a stranger's item, this is the text that the trusted person who caused the event saw. */
  vouchedText?: ItemText;
}

export type Provenance = Pick<NewEvent, 'actor' | 'cause' | 'causeRunId' | 'depth' | 'batch'>;

export type ItemChange = Pick<
  RoutableEvent,
  | 'changes'
  | 'replaced'
  | 'own'
  | 'only'
  | 'rearm'
  | 'posted'
  | 'occurrences'
  | 'payload'
  | 'byStranger'
  | 'vouchedText'
> & {
  /** Raise only this event, instead of those that the item's kind raises. */
  type?: TriggerType;
  revision?: string;
};

type Subject = Pick<StoredItem, 'id' | 'orgId' | 'projectUid' | 'snapshot' | 'revision' | 'marker' | 'authorship'>;

/** Builds the events for a change that leaves the item as `subject`. Each carries a copy of all that routing needs. */
export function itemEvents(subject: Subject, change: ItemChange, provenance: Provenance): NewEvent[] {
  const { id: itemId, orgId, projectUid, snapshot: item, marker } = subject;
  // Routing needs to know who acted, not the text that they saw.
  const authorship =
    subject.authorship && !change.posted ? mapFacts(subject.authorship, ({ saw, ...act }) => act) : undefined;
  return (change.type ? [change.type] : triggersOf(item)).map((type) => {
    const data: RoutableEvent = { revision: String(subject.revision), ...change, type, item, marker, authorship };
    return { ...provenance, orgId, projectUid, projectId: item.projectId, itemId, ref: item.ref, type, data };
  });
}

export const addressOf = ({ key, snapshot }: Pick<StoredItem, 'key' | 'snapshot'>) => ({ key, kind: snapshot.kind });
