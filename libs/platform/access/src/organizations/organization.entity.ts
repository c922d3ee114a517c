import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('organizations')
export class Organization {
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  /** The first organization. It owns the config file and may see what spans organizations. */
  @Column('boolean') isOperator!: boolean;
  @Column('timestamptz') createdAt!: Date;
}
