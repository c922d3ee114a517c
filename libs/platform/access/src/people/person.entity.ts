import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Account } from '#rules';
import type { Role } from '#wording';

@Entity('people')
export class Person {
  @PrimaryColumn('text') id!: string;
  @Column('text') orgId!: string;
  @Column('text') name!: string;
  /** In lower case. */
  @Column('text') email!: string;
  @Column('text') role!: Role;
  @Column('jsonb') accounts!: Account[];
  @Column('integer') version!: number;
  /** The provider's account that first signed in with this address. No other account of that provider may. */
  @Column('text', { nullable: true }) oidcIssuer!: string | null;
  @Column('text', { nullable: true }) oidcSubject!: string | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) signedInAt!: Date | null;
  /** The row is kept, so that a named domain does not let a removed person back in. */
  @Column('timestamptz', { nullable: true }) removedAt!: Date | null;
}
