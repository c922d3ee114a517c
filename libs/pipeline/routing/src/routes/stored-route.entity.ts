import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Owner } from '#domain/projects';
import type { Route } from '#rules';

/** What a route keeps for each of its projects is in `route_projects`. */
@Entity('routes')
export class StoredRoute {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') id!: string;
  @Column('jsonb') definition!: Route;
  /** Counts its edits. */
  @Column('integer') version!: number;
  @Column('text') managedBy!: Owner;
}
