import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Owner } from '#domain/projects';
import type { Route } from '#rules';

@Entity('routes')
export class StoredRoute {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') id!: string;
  @Column('text') projectId!: string;
  @Column('jsonb') definition!: Route;
  /** Counts its edits. */
  @Column('integer') version!: number;
  /** Its project's `routesVersion` from which this definition has applied. */
  @Column('integer') inForceSince!: number;
  /** The time since which the route has waited for its trigger type. Earlier comments do not fire it. */
  @Column('timestamptz') listeningSince!: Date;
  /** When its schedule last fired. */
  @Column('timestamptz', { nullable: true }) firedAt!: Date | null;
  @Column('text') managedBy!: Owner;
}
