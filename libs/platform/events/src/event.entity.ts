import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Candidate, EventType } from '#rules';

export const DECISION_OUTCOMES = ['dispatched', 'held', 'skipped', 'noted'] as const;

/** What routing concluded for one event, and why. */
export interface Decision {
  outcome: (typeof DECISION_OUTCOMES)[number];
  /** One word, for counting. */
  reason?: string;
  detail: string;
  routeId?: string;
  requestId?: string;
  candidates?: Candidate[];
}

/** A row of the log. Nothing in it changes, except that routing, and then publishing, each fill in their part once. */
@Entity('events')
export class LoggedEvent<Data extends object = object> {
  @PrimaryColumn('bigint') id!: number;
  @Column('text') orgId!: string;
  @Column('text') type!: EventType;
  @Column('text', { nullable: true }) projectUid!: string | null;
  @Column('text', { nullable: true }) projectId!: string | null;
  @Column('bigint', { nullable: true }) itemId!: number | null;
  @Column('text', { nullable: true }) ref!: string | null;
  /** The run that the event is about. */
  @Column('text', { nullable: true }) runId!: string | null;
  @Column('text') actor!: string;
  /** What brought it to us: `poll`, `read`, `api`, `effect` and so on. */
  @Column('text') cause!: string;
  @Column('text', { nullable: true }) causeRunId!: string | null;
  /** How many runs stand between a person's action and this event. */
  @Column('integer') depth!: number;
  /** Groups the events of one backlog, which are judged together, and held together if there are many. */
  @Column('text', { nullable: true }) batch!: string | null;
  /** The card or workflow run whose state is folded from this event. See `Streams`. */
  @Column('text', { nullable: true }) stream!: string | null;
  @Column('jsonb') data!: Data;
  @Column('jsonb', { nullable: true }) decision!: Decision | null;
  /** What routing remembered of the item as it decided, from which a backtest starts. */
  @Column('jsonb', { nullable: true }) memory!: object | null;
  /** The event's place in the order of commits. Null until it is published. */
  @Column('bigint', { nullable: true }) position!: number | null;
  @Column('timestamptz') createdAt!: Date;
}
