import { Column, Entity, PrimaryColumn } from 'typeorm';

export const KEY_SCOPES = ['user', 'runner', 'agent'] as const;
export type KeyScope = (typeof KEY_SCOPES)[number];

@Entity('api_keys')
export class ApiKey {
  @PrimaryColumn('text') id!: string;
  @Column('text') orgId!: string;
  @Column('text') name!: string;
  @Column('text') scope!: KeyScope;
  /** The agent that an `agent` key belongs to. */
  @Column('text', { nullable: true }) agentProfile!: string | null;
  @Column('boolean') readOnly!: boolean;
  @Column('text') prefix!: string;
  @Column('text') hash!: string;
  /** An `environment` key is put back at each start, so revoking it would not last. */
  @Column('text') managedBy!: 'api' | 'environment';
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) lastUsedAt!: Date | null;
  @Column('timestamptz', { nullable: true }) revokedAt!: Date | null;
  @Column('timestamptz', { nullable: true }) expiresAt!: Date | null;
  /** For a browser's key, the key that issued its sign-in link. Revoking that key revokes this one. */
  @Column('text', { nullable: true }) signedInBy!: string | null;
  /** Counts the sign-outs. Each one ends every cookie that holds this key. */
  @Column('integer') signOuts!: number;
}
