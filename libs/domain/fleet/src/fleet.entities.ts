import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Account } from '#rules';

@Entity('runners')
export class Runner {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  @Column('text', { nullable: true }) hostname!: string | null;
  @Column('text', { nullable: true }) version!: string | null;
  @Column('timestamptz') greetedAt!: Date;
  @Column('timestamptz') lastSeenAt!: Date;
  /** The server's stale setting when the runner was last seen. Its polls and heartbeats were paced by that value. */
  @Column('integer') staleSeconds!: number;
  @Column('timestamptz') startedAt!: Date;
  /** Null when unreported. */
  @Column('boolean', { nullable: true }) hermesOk!: boolean | null;
  @Column('text', { nullable: true }) hermesDetail!: string | null;
  @Column('integer', { nullable: true }) activeRuns!: number | null;
  @Column('text', { nullable: true }) lastError!: string | null;
}

/** An agent exists while some runner offers it. Its line is served under the lock of its row. */
@Entity('agents')
export class Agent {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') profile!: string;
  @Column('text') id!: string;
  @Column('text') executor!: string;
  @Column('text', { nullable: true }) displayName!: string | null;
  @Column('text', { nullable: true }) role!: string | null;
  @Column('jsonb') accounts!: Account[];
  @Column('text', { nullable: true }) avatarUrl!: string | null;
  @Column('text', { nullable: true }) model!: string | null;
  @Column('text', { nullable: true }) provider!: string | null;
  @Column('jsonb') toolsets!: string[];
  @Column('jsonb') skills!: string[];
  @Column('timestamptz') syncedAt!: Date;
}
