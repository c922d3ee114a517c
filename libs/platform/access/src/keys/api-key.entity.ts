import { Column, Entity, PrimaryColumn } from 'typeorm';

export const KEY_SCOPES = ['user', 'runner', 'agent'] as const;
export type KeyScope = (typeof KEY_SCOPES)[number];

/** `browser` and `terminal` are sessions. */
export const KEY_KINDS = ['key', 'browser', 'terminal'] as const;
export type KeyKind = (typeof KEY_KINDS)[number];

@Entity('api_keys')
export class ApiKey {
  @PrimaryColumn('text') id!: string;
  @Column('text') orgId!: string;
  @Column('text') kind!: KeyKind;
  /** The person whose own key or session it is. It has their name and role, and ends with them. */
  @Column('text', { nullable: true }) personId!: string | null;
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
  /** For a session, the key or session that signed it in. Revoking that one revokes this one. */
  @Column('text', { nullable: true }) signedInBy!: string | null;
  /** For a session, the first of the keys that `signedInBy` leads to. */
  @Column('text', { nullable: true }) sourceKeyId!: string | null;
  /** For a session, its browser or machine, and where it signed in from. */
  @Column('text', { nullable: true }) client!: string | null;
  @Column('text', { nullable: true }) address!: string | null;
  /** Who made it through the API: their name at the time, the key that they used, and the person. */
  @Column('text', { nullable: true }) madeBy!: string | null;
  @Column('text', { nullable: true }) madeByKeyId!: string | null;
  @Column('text', { nullable: true }) madeByPersonId!: string | null;
  /** Counts the sign-outs. Each one ends every cookie that holds this key. */
  @Column('integer') signOuts!: number;
}
