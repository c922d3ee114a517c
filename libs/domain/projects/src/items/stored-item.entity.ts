import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Authorship, Drop, Item, MarkerRecord } from '#rules';

/** The comments, reviews and checks that already have events: all from before `since`, and those in `ids`, each with its time. */
export interface SeenOccurrences {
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
  /** False once the item is gone, or if it was only ever posted. The row is kept, because claims refer to it. */
  @Column('boolean') watched!: boolean;
  @Column('jsonb') snapshot!: Item;
  /** The refs that it had before a rename or a move, oldest first and in lower case. */
  @Column('text', { array: true }) formerRefs!: string[];
  /** Counts outside changes. */
  @Column('integer') revision!: number;
  @Column('jsonb', { nullable: true }) marker!: MarkerRecord | null;
  /** Null for backlog, until a route wants the item or it changes: reading every history would cost a request each. */
  @Column('jsonb', { nullable: true }) authorship!: Authorship | null;
  @Column('jsonb', { nullable: true }) heard!: SeenOccurrences | null;
  @Column('text', { array: true }) shadowed!: string[];
  @Column('jsonb') drops!: Drop[];
  @Column('timestamptz', { nullable: true }) trackerUpdatedAt!: Date | null;
  /** The stamp of the snapshot's last change. A read that began earlier may be older than the snapshot, and is repeated. */
  @Column('bigint') changedStamp!: number;
  /** The stamp at which the last stored read began. */
  @Column('bigint') readStamp!: number;
  /** The stamp of its last change that no poll made. After such a change, a poll may not rely on its cached pages. */
  @Column('bigint') offPollStamp!: number;
  /** The stamp of the last poll that listed it on a page before its last. */
  @Column('bigint') listedStamp!: number;
  /** A read ignored the fields of a write that was under way, so the item is read again once that write has settled. */
  @Column('boolean') rereadAfterEffect!: boolean;
}
