import { Column, Entity, PrimaryColumn } from 'typeorm';

export const DELIVERY_STATUSES = ['pending', 'landed', 'failed'] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

export interface Attempt {
  at: string;
  /** Null when no answer came. */
  httpStatus: number | null;
  error: string | null;
  durationMs: number;
}

/** One message to a destination, sent until it lands. It cannot be read back, so it may land twice. */
@Entity('deliveries')
export class Delivery<Payload extends object = object> {
  @PrimaryColumn('text') id!: string;
  @Column('text') orgId!: string;
  @Column('text') destinationUid!: string;
  @Column('bigint') place!: number;
  @Column('text') type!: string;
  @Column('bigint', { nullable: true }) eventId!: number | null;
  @Column('text', { nullable: true }) runId!: string | null;
  @Column('json') payload!: Payload;
  /** Until its first attempt, later messages with this key are counted in `folded` instead of being sent. */
  @Column('text', { nullable: true }) foldKey!: string | null;
  @Column('integer') folded!: number;
  @Column('text') status!: DeliveryStatus;
  /** The latest ones, oldest first. */
  @Column('jsonb') attempts!: Attempt[];
  /** How often it has failed in a row since it was queued. */
  @Column('integer') failures!: number;
  @Column('timestamptz') dueAt!: Date;
  /** When it was made, or last redelivered. */
  @Column('timestamptz') queuedAt!: Date;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) settledAt!: Date | null;
}

export type NewDelivery = Pick<Delivery, 'type' | 'payload'> &
  Partial<Pick<Delivery, 'eventId' | 'runId' | 'foldKey' | 'folded'>>;
