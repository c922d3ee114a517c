import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('runners')
export class Runner {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  @Column('text', { nullable: true }) hostname!: string | null;
  @Column('text', { nullable: true }) version!: string | null;
  @Column('timestamptz') greetedAt!: Date;
  @Column('timestamptz') lastSeenAt!: Date;
}

/** Exists while some runner offers it. Its row is the lock under which its line is served. */
@Entity('agents')
export class Agent {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') profile!: string;
  @Column('text') id!: string;
  @Column('text') executor!: string;
  @Column('text', { nullable: true }) displayName!: string | null;
  @Column('text', { nullable: true }) role!: string | null;
  @Column('text', { nullable: true }) githubLogin!: string | null;
  @Column('text', { nullable: true }) linearUserId!: string | null;
  @Column('text', { nullable: true }) linearWorkspaceId!: string | null;
  @Column('text', { nullable: true }) avatarUrl!: string | null;
  @Column('timestamptz') syncedAt!: Date;
}
