import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Owner } from '#projects';
import type { Route } from '#rules';

@Entity('routes')
export class StoredRoute {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') id!: string;
  @Column('text') projectId!: string;
  @Column('jsonb') definition!: Route;
  /** Counts its edits. */
  @Column('integer') version!: number;
  @Column('text') managedBy!: Owner;
}
