import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Owner } from '#domain/projects';
import type { ReportTime } from '#rules';

export const DESTINATION_KINDS = ['slack', 'webhook'] as const;
export type DestinationKind = (typeof DESTINATION_KINDS)[number];

/** An organization has one Slack, under this id. */
export const SLACK_ID = 'slack';

/** The part of a destination that is sealed. */
export interface Target {
  url: string;
  secret?: string | undefined;
}

/** A Slack channel or a webhook that is told of events. */
@Entity('destinations')
export class Destination {
  @PrimaryColumn('text') uid!: string;
  @Column('text') orgId!: string;
  @Column('text') kind!: DestinationKind;
  @Column('text') id!: string;
  @Column('text', { nullable: true }) description!: string | null;
  /** As much of its URL as may be shown. */
  @Column('text') address!: string;
  @Column('text') sealedTarget!: string;
  /** Null means every type of event, including those that later versions add. */
  @Column('text', { array: true, nullable: true }) events!: string[] | null;
  /** When Slack gets the daily report. */
  @Column('jsonb', { nullable: true }) report!: ReportTime | null;
  /** When the report was switched on. Null while it or the destination is off. */
  @Column('timestamptz', { nullable: true }) reportSetAt!: Date | null;
  /** When the last report since then was made. */
  @Column('timestamptz', { nullable: true }) reportedAt!: Date | null;
  @Column('boolean') enabled!: boolean;
  @Column('integer') version!: number;
  @Column('text') managedBy!: Owner;
  /** Why deliveries keep failing. It is cleared when one lands. */
  @Column('text', { nullable: true }) trouble!: string | null;
  /** Nothing is sent before this: the end of a sender's lease, or of a wait that the receiver caused. */
  @Column('timestamptz') notBefore!: Date;
  /** Whether `notBefore` is a sender's lease, which a person's redelivery must not end. */
  @Column('boolean') isLeased!: boolean;
  @Column('timestamptz') createdAt!: Date;
}
