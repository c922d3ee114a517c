import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Custody } from '#sources/port';

export type Write =
  /** Replaces whichever marker the item has. Null only takes the in-progress one off. */
  | { kind: 'marker'; label: string | null }
  | { kind: 'labels'; add: string[]; remove: string[] }
  /** `mergedIn` is the URL of the merged pull request that finishes the item's work. */
  | { kind: 'state'; state: string; mergedIn?: string }
  | { kind: 'assignee'; assignee: string | null }
  | { kind: 'comment'; markdown: string }
  | { kind: 'custody'; custody: Custody };

export const isClaim = (write: Write) => write.kind === 'custody' && write.custody.type === 'claim';

/** `superseded` is a failed marker that a later one has made pointless, a refused claim and what was to follow it, or a write to a deleted bead. */
export const EFFECT_STATUSES = ['pending', 'landed', 'failed', 'superseded'] as const;
export type EffectStatus = (typeof EFFECT_STATUSES)[number];

export interface FailedAttempt {
  number: number;
  at: string;
  error: string;
}

/** One write to the outside. An item's effects apply one at a time, by `place`. */
@Entity('effects')
export class Effect {
  @PrimaryColumn('text') id!: string;
  @Column('text') orgId!: string;
  @Column('bigint') place!: number;
  @Column('text') runId!: string;
  @Column('bigint') itemId!: number;
  @Column('text') itemKey!: string;
  @Column('jsonb') write!: Write;
  @Column('text') status!: EffectStatus;
  /** Counted before sending, so above 1 the write may already have landed. The number also identifies the current lease. */
  @Column('integer') attempts!: number;
  /** When the latest attempt began. */
  @Column('timestamptz', { nullable: true }) attemptedAt!: Date | null;
  /** The latest failed attempts, oldest first. */
  @Column('jsonb') failedAttempts!: FailedAttempt[];
  /** Transient failures in a row. */
  @Column('integer') failures!: number;
  /** No attempt begins before this: the end of a lease, a backoff or a rate limit. */
  @Column('timestamptz') dueAt!: Date;
  @Column('text', { nullable: true }) lastError!: string | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) settledAt!: Date | null;
}
