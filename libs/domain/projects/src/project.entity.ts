import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Provider } from '#descriptions';
import type { MissingPermission, Quota, Source } from '#sources/port';
import type { ProjectSpec } from '#sources/registry';

export const OWNERS = ['api', 'config'] as const;
export type Owner = (typeof OWNERS)[number];

export interface ProjectSource extends Source {
  /** The name in the project's filters by which the source was found. While that stays the same, the project follows this source. */
  writtenAs: string;
  provider: Provider;
  apiUrl: string | null;
}

/** A poll that has stored some of its pages. */
export interface PollProgress {
  /** Where the tracker goes on. Absent when the pages are to be read again from the first. */
  position?: object | undefined;
  /** When the poll began, in milliseconds, by the tracker's clock and by the server's. */
  clock: number;
  beganAt: number;
  /** The stamps that were drawn before its first page, and before the pages that it stored last. */
  stamp: number;
  lastStamp: number;
  /** The backlog of all its pages is one batch. */
  batch: string;
}

/** A project's items are observed, and its events are routed, under the lock of its row. */
@Entity('projects')
export class Project {
  /** Parallax makes this id. It is unique across organizations, and is part of the webhook URL. */
  @PrimaryColumn('text') uid!: string;
  @Column('text') orgId!: string;
  @Column('text') id!: string;
  @Column('text') provider!: Provider;
  @Column('jsonb') filters!: ProjectSpec['filters'];
  @Column('text', { nullable: true }) apiUrl!: string | null;
  @Column('double precision') pollSeconds!: number;
  @Column('text', { nullable: true }) sealedCredentials!: string | null;
  @Column('text') managedBy!: Owner;
  /** Grows with every change, so that a read begun before one is thrown away. */
  @Column('integer') generation!: number;
  /** Grows whenever one of its routes changes. */
  @Column('integer') routesVersion!: number;
  /** Null until its first poll, and on a tracker whose sources cannot be renamed. */
  @Column('jsonb', { nullable: true }) source!: ProjectSource | null;
  /** The sources that it watched before. Their items get their claims back if the project is pointed at one of them again. */
  @Column('jsonb') formerSources!: ProjectSource[];
  @Column('jsonb', { nullable: true }) cursor!: object | null;
  @Column('jsonb', { nullable: true }) pollProgress!: PollProgress | null;
  /** The tracker's clock as the first poll began. It is set when that poll ends. What is older is backlog. */
  @Column('timestamptz', { nullable: true }) watchedSince!: Date | null;
  /** The stamp at which the last complete poll began. */
  @Column('bigint') polledStamp!: number;
  @Column('timestamptz', { nullable: true }) lastPolledAt!: Date | null;
  @Column('text', { nullable: true }) lastError!: string | null;
  /** Set by a poll that the tracker refuses, and cleared only by one that succeeds. */
  @Column('boolean') tokenRefused!: boolean;
  @Column('jsonb') missingPermissions!: MissingPermission[];
  @Column('jsonb', { nullable: true }) quota!: Quota | null;
  /** The row stays, with its items, their claims and its place in the tracker's history, in case the project comes back. */
  @Column('timestamptz', { nullable: true }) removedAt!: Date | null;
}
