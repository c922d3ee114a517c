import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Owner } from '#domain/projects';
import type { Workflow } from '#rules';

/** A workflow's latest version, and what its trigger has fired for. */
@Entity('workflows')
export class StoredWorkflow {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') id!: string;
  @Column('integer') version!: number;
  @Column('jsonb') definition!: Workflow;
  @Column('text') managedBy!: Owner;
  /** Nothing starts it, and its events wait. People may set this even when the config file owns the workflow. */
  @Column('boolean') paused!: boolean;
  /** While its event trigger is on: the id of the event that switched it on. Later events start it. */
  @Column('bigint', { nullable: true }) listeningAfter!: number | null;
  /** It has yet to fire for the newest of the earlier events. */
  @Column('boolean') isCatchingUp!: boolean;
  /** From a pause until what came during it has been fired for: the position after which that begins. */
  @Column('bigint', { nullable: true }) missedAfter!: number | null;
  /** Its schedule's last tick. */
  @Column('timestamptz', { nullable: true }) firedAt!: Date | null;
}

export const isOn = ({ definition, paused }: StoredWorkflow) => definition.enabled && !paused;
