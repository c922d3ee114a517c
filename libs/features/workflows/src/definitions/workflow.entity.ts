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
  /** While it is paused, nothing starts it and its events wait. People may pause even the config file's workflows. */
  @Column('boolean') paused!: boolean;
  /** The id of the event that switched its event trigger on, or null while that is off. Later events start it. */
  @Column('bigint', { nullable: true }) listeningAfter!: number | null;
  /** It has yet to fire for the newest event from before `listeningAfter`. */
  @Column('boolean') isCatchingUp!: boolean;
  /** The log's position when it was paused. It is cleared once the workflow has fired for the events since. */
  @Column('bigint', { nullable: true }) missedAfter!: number | null;
  /** Its schedule's last tick. */
  @Column('timestamptz', { nullable: true }) firedAt!: Date | null;
}

export const isOn = ({ definition, paused }: StoredWorkflow) => definition.enabled && !paused;
