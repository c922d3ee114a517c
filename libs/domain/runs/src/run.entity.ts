import { Column, Entity, PrimaryColumn } from 'typeorm';
import { isWorkflowAgent, type ContextFile, type LaneTerms, type Route, type TriggerType } from '#rules';
import type { ApprovalDto, ControlDto, UsageDto } from './protocol/protocol.dto.js';
import type { SteeringDto } from './protocol/steering.dto.js';
import type { Findings } from './receipts.js';

export const RUN_STATUSES = ['queued', 'running', 'awaiting_approval', 'completed', 'failed', 'canceled'] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];
export type EndStatus = Extract<RunStatus, 'completed' | 'failed' | 'canceled'>;

/** What started the run. */
export interface RunTrigger {
  type: TriggerType;
  ref?: string;
  url?: string;
  revision?: string;
  /** False for an item that is not on the project's tracker, where there is nothing to write to. */
  writable?: boolean;
  /** Set when a stranger started the run, through a route that is open to anyone. The run's own changes are then untrusted too. */
  byStranger?: boolean;
  /** For a workflow's step: that workflow's run. */
  workflowRunId?: string;
  /** For a step of a workflow that a route started: that route. The step's changes to the item count as the route's. */
  onBehalfOfRoute?: string;
  /** For such a step: that route's run. For a follow-up: the run whose work is being judged. */
  parentRunId?: string;
  followUp?: 'fix' | 'review';
  /** For a run that goes on after an answer: the run that asked, and how many questions the work has asked so far. */
  resumes?: { runId: string; questions: number };
  /** It merges lanes, and its agent is not started. */
  isIntegration?: boolean | undefined;
  /** It hands its item, a pull request, over to be followed. The server ends it at once, and its agent is not started. */
  isHandOver?: boolean | undefined;
  /** For a round or a merge check: the id of the pull request that is followed. */
  followsPullRequest?: string;
}

export type OpenApproval = ApprovalDto & Required<Pick<ApprovalDto, 'kind'>>;

export interface Execution extends LaneTerms {
  prompt: string;
  timeoutSeconds: number;
  approvalTimeoutSeconds: number;
  model: string | null;
  /** The earlier session to continue. */
  sessionId: string | null;
  /** Only a shell step has these, and its prompt is its command. */
  inputs?: Record<string, string>;
  /** For a lane's agent to read. Pass them through `fitContextFiles`. */
  contextFiles?: ContextFile[] | undefined;
  /** For a fix: the URL of the pull request that the work is in. */
  pullRequest?: string | undefined;
}

@Entity('runs')
export class Run {
  @PrimaryColumn('text') id!: string;
  @Column('text') orgId!: string;
  @Column('text') requestId!: string;
  @Column('text') status!: RunStatus;
  @Column('text', { nullable: true }) statusReason!: string | null;
  @Column('text') agentProfile!: string;
  @Column('text', { nullable: true }) agentLogin!: string | null;
  /** Unique among the agent's active runs, and below its concurrency. Null once the agent has handed its work over. */
  @Column('integer', { nullable: true }) slot!: number | null;
  /** Set before `claimedAt` only when the request named a runner. */
  @Column('text', { nullable: true }) runnerId!: string | null;
  /** While this is set, no runner may take the run. */
  @Column('boolean') withheld!: boolean;
  @Column('timestamptz', { nullable: true }) claimedAt!: Date | null;
  @Column('text', { nullable: true }) routeId!: string | null;
  /** The route as it was when the run began. Later edits do not change its outcome. */
  @Column('jsonb', { nullable: true }) route!: Route | null;
  @Column('integer', { nullable: true }) routeVersion!: number | null;
  @Column('text', { nullable: true }) projectId!: string | null;
  @Column('bigint', { nullable: true }) itemId!: number | null;
  @Column('text', { nullable: true }) itemKey!: string | null;
  @Column('bigint', { nullable: true }) eventId!: number | null;
  /** Its place in a chain of runs. The first is 1. */
  @Column('integer') depth!: number;
  @Column('jsonb') trigger!: RunTrigger;
  @Column('text') title!: string;
  @Column('jsonb') execution!: Execution;
  @Column('jsonb') controls!: ControlDto[];
  @Column('jsonb', { nullable: true }) approval!: OpenApproval | null;
  /** Null until its runner has reported whether the run can be steered. */
  @Column('jsonb', { nullable: true }) steering!: SteeringDto | null;
  /** Set while it waits out its agent's usage limit. */
  @Column('jsonb', { nullable: true }) limitWait!: object | null;
  @Column('text', { nullable: true }) externalRunId!: string | null;
  @Column('text', { nullable: true }) sessionId!: string | null;
  @Column('text', { nullable: true }) output!: string | null;
  @Column('text', { nullable: true }) summary!: string | null;
  @Column('text', { nullable: true }) error!: string | null;
  @Column('jsonb', { nullable: true }) usage!: UsageDto | null;
  @Column('timestamptz', { nullable: true }) handedOverAt!: Date | null;
  @Column('jsonb', { nullable: true }) findings!: Findings | null;
  /** Null unless its work was checked. */
  @Column('text', { nullable: true }) verdict!: 'verified' | 'failed' | null;
  @Column('text', { nullable: true }) effectError!: string | null;
  /** What its agent asks. A run that completes with a question has not finished its work, which nothing has checked. */
  @Column('text', { nullable: true }) question!: string | null;
  /** What its agent last gave as the reason that it cannot go on. */
  @Column('text', { nullable: true }) stuckReason!: string | null;
  /** Its agent said that it is stuck, and nobody has dealt with that yet. */
  @Column('boolean') awaitsHelp!: boolean;
  /** A person ended it without word from its runner. */
  @Column('boolean') forced!: boolean;
  /** What the runner reported after a forced cancel. */
  @Column('text', { nullable: true }) lateStatus!: EndStatus | null;
  @Column('bigint') transcriptSeq!: number;
  @Column('bigint') transcriptBytes!: number;
  @Column('timestamptz') requestedAt!: Date;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) startedAt!: Date | null;
  @Column('timestamptz', { nullable: true }) endedAt!: Date | null;
  @Column('bigint', { nullable: true }) endedStamp!: number | null;
  /** When it was made, or its status, question or transcript last changed. A new reason for waiting is no progress. */
  @Column('timestamptz') progressedAt!: Date;
  @Column('timestamptz') updatedAt!: Date;
}

export const isCanceling = ({ controls }: Pick<Run, 'controls'>) => controls.some(({ type }) => type === 'cancel');

export const limitWaitsEnded = ({ controls }: Pick<Run, 'controls'>) =>
  controls.filter(({ type }) => type === 'continue').length;

export const isAnswered = ({ controls, approval }: Pick<Run, 'controls' | 'approval'>) =>
  approval !== null && controls.some(({ approvalId }) => approvalId === approval.id);

/** The workflow run that this is a step of, or that it stands for. */
export function workflowRunIdOf({ id, agentProfile, trigger }: Pick<Run, 'id' | 'agentProfile' | 'trigger'>) {
  return isWorkflowAgent(agentProfile) ? id.replace('pxr_', 'wfr_') : trigger.workflowRunId;
}
