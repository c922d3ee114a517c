import { Column, Entity, PrimaryColumn } from 'typeorm';
import { ANSWERS, type Answer, type PullNeed } from '../decision/answers.js';
import type { Flake, Memory, Round } from '../decision/memory.js';

/** `stopped` is a pull request that is still open, and is no longer followed. */
export const PULL_STATES = ['open', 'merged', 'closed', 'stopped'] as const;
export type PullState = (typeof PULL_STATES)[number];

export const TIMELINE_KINDS = [...ANSWERS, 'followed', 'round', 'flake', 'person', 'note'] as const;

export interface TimelineEntry {
  at: string;
  kind: (typeof TIMELINE_KINDS)[number];
  text: string;
  headSha: string;
  runId?: string | undefined;
  /** The person who decided it. */
  by?: string | undefined;
}

/** A pull request that is followed, or was. Its route and its agent are those of the run that `runId` names. */
@Entity('pull_requests')
export class FollowedPull {
  @PrimaryColumn('text') id!: string;
  @Column('bigint') place!: number;
  @Column('text') orgId!: string;
  /** The project that watches its repository. The item may be another project's. */
  @Column('text') projectUid!: string;
  /** Tells that repository from another one that the project is pointed at later. */
  @Column('text') sourceKey!: string;
  @Column('integer') number!: number;
  @Column('text') ref!: string;
  @Column('text') url!: string;
  @Column('text') title!: string;
  /** What the work began on. For a pull request that was handed over, that is the pull request itself. */
  @Column('bigint') itemId!: number;
  /** The route's run that opened it or handed it over. */
  @Column('text') runId!: string;
  /** That run, the rounds and the merge checks. Their fixes and reviews are in their findings. */
  @Column('text', { array: true }) runIds!: string[];
  @Column('text') state!: PullState;
  /** The latest answer of `decide`, with its reason. */
  @Column('text') answer!: Answer;
  @Column('text') reason!: string;
  @Column('text', { nullable: true }) need!: PullNeed | null;
  @Column('timestamptz', { nullable: true }) needSince!: Date | null;
  @Column('text') headSha!: string;
  /** The branches are empty until the first look. */
  @Column('text') headBranch!: string;
  @Column('text') baseBranch!: string;
  @Column('jsonb') rounds!: Round[];
  @Column('jsonb') flakes!: Flake[];
  @Column('jsonb') timeline!: TimelineEntry[];
  @Column('jsonb') memory!: Memory;
  /** Grows with each save. A look that began at an older version stores nothing. */
  @Column('integer') version!: number;
  /** Grows whenever a look is asked for, so that one which is under way is followed by another. */
  @Column('integer') wakes!: number;
  /** When it is looked at, even if nothing is seen to change. */
  @Column('timestamptz', { nullable: true }) lookAt!: Date | null;
  /** How many looks in a row have failed, and why the last one did. */
  @Column('integer') failures!: number;
  @Column('text', { nullable: true }) problem!: string | null;
  @Column('timestamptz', { nullable: true }) mergedAt!: Date | null;
  @Column('text', { nullable: true }) mergedBy!: string | null;
  /** When it stopped being `open`. */
  @Column('timestamptz', { nullable: true }) endedAt!: Date | null;
  /** When nothing was left to clean up or to watch. */
  @Column('timestamptz', { nullable: true }) settledAt!: Date | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz') updatedAt!: Date;
}
