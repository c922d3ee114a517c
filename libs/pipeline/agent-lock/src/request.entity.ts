import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Resumption } from '#rules';

export const REQUEST_STATUSES = ['waiting', 'held', 'started', 'dropped'] as const;
export type RequestStatus = (typeof REQUEST_STATUSES)[number];

/** What a parked request lacks. `project-unpolled` lasts from a project's return until its items have been read again. */
export type Absence = 'project-removed' | 'project-unpolled' | 'route-removed' | 'route-disabled' | 'route-elsewhere';

/** What a deferred request waits for, and how that is put to people. */
export const DEFERRALS = {
  'history-unread': "reading the item's history, to learn who triggered it",
  'card-blocked': 'the card waits for its parents to be done',
  'review-full': 'review is at its limit, counting the cards that are being worked on',
  'store-away': 'the runner that has its beads store is away',
};
export type Deferral = keyof typeof DEFERRALS;

/** What a request asks for. The line reads only `kind`, to find the function that admits it. */
export interface Work {
  kind: string;
  /** Says why the run cannot be retried by itself, if a retry would do harm or have no effect. */
  whyNoRetry?: string;
  /** A route that did not make the request, but whose pause applies to it. */
  onBehalfOfRoute?: string | undefined;
  /** Set when this repeats the request of a run that asked a question, now that it has been answered. */
  resumes?: Resumption | undefined;
}

/** Why a request needs a person. `code` is one word, which their release waives for that request. */
export interface Hold {
  code: string;
  reason: string;
}

/** Work waiting in an agent's line. It claims nothing until its run is made. */
@Entity('requests')
export class WorkRequest<Kind extends Work = Work> {
  @PrimaryColumn('text') id!: string;
  @Column('text') orgId!: string;
  /** Orders the requests of one priority, oldest first. */
  @Column('bigint') place!: number;
  @Column('text') status!: RequestStatus;
  /** Why it is held, or was dropped. */
  @Column('text', { nullable: true }) reason!: string | null;
  @Column('text', { nullable: true }) holdCode!: string | null;
  /** The codes of the holds that a person has released it from. */
  @Column('text', { array: true }) waived!: string[];
  /** What must be found out before it can have its turn. */
  @Column('text', { nullable: true }) deferredFor!: Deferral | null;
  /** While this is not empty, the request is parked: it keeps its status and its place, and gets no turn. */
  @Column('text', { array: true }) parkedFor!: Absence[];
  @Column('timestamptz', { nullable: true }) parkedAt!: Date | null;
  @Column('integer') priority!: number;
  /** Null while `agentLogin` does not name exactly one agent, and while any agent of `runnerId` may take it. */
  @Column('text', { nullable: true }) agentProfile!: string | null;
  @Column('text', { nullable: true }) agentLogin!: string | null;
  @Column('text', { nullable: true }) runnerId!: string | null;
  @Column('text', { nullable: true }) routeId!: string | null;
  @Column('text', { nullable: true }) projectId!: string | null;
  @Column('bigint', { nullable: true }) itemId!: number | null;
  @Column('text', { nullable: true }) itemKey!: string | null;
  @Column('text', { nullable: true }) ref!: string | null;
  @Column('text') title!: string;
  @Column('bigint', { nullable: true }) eventId!: number | null;
  @Column('integer') depth!: number;
  @Column('jsonb') work!: Kind;
  @Column('text', { nullable: true }) retryOf!: string | null;
  @Column('text', { nullable: true }) runId!: string | null;
  @Column('timestamptz') createdAt!: Date;
}
