import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { AlertType } from '#rules';

/** A problem that people have been told of. The row lasts as long as the problem, so they are told only once. */
@Entity('alerts')
export class Alert {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') type!: AlertType;
  /** The id of the runner, project, destination, agent, run or queue. */
  @PrimaryColumn('text') subject!: string;
  /** What people call the subject. */
  @Column('text') name!: string;
  @Column('text', { nullable: true }) detail!: string | null;
  @Column('timestamptz') raisedAt!: Date;
}
