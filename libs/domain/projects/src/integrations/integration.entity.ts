import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { TokenProvider } from '#descriptions';

/** The `projectId` of a token that is the whole organization's. No project can have this id. */
export const WHOLE_ORGANIZATION = '';

/** A token that its tracker has accepted. A project's own token is sealed with the project, and this row only describes it. */
@Entity('integrations')
export class Integration {
  @PrimaryColumn('text') orgId!: string;
  @PrimaryColumn('text') provider!: TokenProvider;
  @PrimaryColumn('text') projectId!: string;
  @Column('text', { nullable: true }) apiUrl!: string | null;
  @Column('text', { nullable: true }) sealedToken!: string | null;
  /** Tells whether a project still has the token that this row describes. */
  @Column('text') fingerprint!: string;
  @Column('text', { nullable: true }) accountLogin!: string | null;
  @Column('text', { array: true }) scopes!: string[];
  /** Counts the saves of an organization's token. A project's own has the project's version. */
  @Column('integer') version!: number;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz') updatedAt!: Date;
}
