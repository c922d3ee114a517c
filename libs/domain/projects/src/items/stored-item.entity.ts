import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Authorship, Drop, Item, MarkerRecord } from '#rules';

/** Which comments, reviews and checks have been made into events: all before `since`, and those named, with their times. */
export interface Heard {
  since: number;
  ids: Record<string, number>;
}

/** An item as we last knew it. Its row is the lock for its claims, requests and effects. */
@Entity('items')
export class StoredItem {
  @PrimaryColumn('bigint') id!: number;
  @Column('text') orgId!: string;
  @Column('text') projectUid!: string;
  @Column('text') key!: string;
  /** False once it is gone, or if it was only ever posted. The row stays for its claims. */
  @Column('boolean') watched!: boolean;
  @Column('jsonb') snapshot!: Item;
  /** The refs that it had before a rename or a move, oldest first and in lower case. */
  @Column('text', { array: true }) formerRefs!: string[];
  /** Counts outside changes. */
  @Column('integer') revision!: number;
  @Column('jsonb', { nullable: true }) marker!: MarkerRecord | null;
  /** Null for backlog, until a route wants the item or it changes: reading every history would cost a request each. */
  @Column('jsonb', { nullable: true }) authorship!: Authorship | null;
  @Column('jsonb', { nullable: true }) heard!: Heard | null;
  @Column('text', { array: true }) shadowed!: string[];
  @Column('jsonb') drops!: Drop[];
  @Column('timestamptz', { nullable: true }) trackerUpdatedAt!: Date | null;
  /** When the snapshot last changed. A read begun earlier may be older than the snapshot, and is repeated. */
  @Column('bigint') changedStamp!: number;
  /** When the last read that was taken in began. */
  @Column('bigint') readStamp!: number;
  /** When it last changed other than by a poll, which makes the poll's cached pages no proof of anything. */
  @Column('bigint') offPollStamp!: number;
  /** A read had to overlook the labels of a write that was under way. */
  @Column('boolean') rereadAfterEffect!: boolean;
}
