import { OmitType } from '@nestjs/swagger';
import { Field, nullable, optional, PageDto, PageQuery, QueryField } from '#platform/http';
import { RUN_VERDICTS, TRIGGER_TYPES, type Receipt, type RunVerdict } from '#rules';
import { APPROVAL_KINDS, ApprovalDto, UsageDto } from './protocol/protocol.dto.js';
import { STEER_OUTCOMES } from './protocol/steering.dto.js';
import { isBeingJudged, receiptOf, verdictOf } from './receipts.js';
import { isAnswered, isCanceling, RUN_STATUSES, workflowRunIdOf, type Run, type RunStatus } from './run.entity.js';
import type { ListedRun } from './runs.js';
import { obstacleToSteering, steersOf, type Steer } from './steers.js';

export class RunQuery extends PageQuery {
  @Field.oneOf('Only runs in this status.', RUN_STATUSES, optional) status?: RunStatus;
  @QueryField.severalOf('Only runs in one of these statuses.', RUN_STATUSES) statuses?: RunStatus[];
  @Field.string("Only this agent's runs.", optional) agentProfile?: string;
  @Field.string("Only this route's runs.", optional) routeId?: string;
  @Field.string("Only this project's runs.", optional) projectId?: string;
  @Field.string("Only this item's runs: a ref, a short one such as `shop#3` or `#3`, or a URL.", optional) ref?: string;
  @Field.oneOf(
    'Only stuck runs that nobody has dismissed, on an item that is open and has had no run since.',
    ['true'],
    optional,
  )
  stuck?: 'true';
  @QueryField.time('Only runs that last changed at or after this.') since?: Date;
  @QueryField.time('Only runs that last changed before this.') until?: Date;
}

export class ApprovalDetailDto extends OmitType(ApprovalDto, ['kind']) {
  @Field.oneOf('Leave to run a command, or a clarifying question.', APPROVAL_KINDS)
  kind!: (typeof APPROVAL_KINDS)[number];
  @Field.boolean('An answer is on its way to the agent.') answered!: boolean;
}

export class RunSteerDto {
  @Field.integer('Names it within the run.') seq!: number;
  @Field.string('What was sent.') text!: string;
  @Field.oneOf('`pending` until the executor has `accepted` it. The others are final.', ['pending', ...STEER_OUTCOMES])
  status!: Steer['status'];
  @Field.string('Why it was not delivered, or may not have been.', nullable) detail!: string | null;
}

export class RunDto {
  @Field.string('Its id.') id!: string;
  @Field.oneOf('Where it stands.', RUN_STATUSES) status!: RunStatus;
  @Field.string('Why an active run is not moving.', nullable) statusReason!: string | null;
  @Field.oneOf('What became of its checks. `unverified` when it had none, or one could not be made.', RUN_VERDICTS)
  verdict!: RunVerdict;
  @Field.boolean('Its agent is done and free, and its work is being checked.') isBeingChecked!: boolean;
  @Field.boolean('It merges lanes, and its agent is not started.') isIntegration!: boolean;
  @Field.string('For a fix or a review: the run whose work it is about.', nullable) followsRunId!: string | null;
  @Field.string('The run whose question was answered, and whose work this one takes up.', nullable) resumesRunId!:
    string | null;
  @Field.string("The item's title, or the prompt's first line.") title!: string;
  @Field.string('Its agent.') agentProfile!: string;
  @Field.string('The runner that has it.', nullable) runnerId!: string | null;
  @Field.string('Its route, or `manual`.') routeId!: string;
  @Field.string("The route's name when the run began.", nullable) routeName!: string | null;
  @Field.integer("The route's version when the run began.", nullable) routeVersion!: number | null;
  @Field.string('Its project.', nullable) projectId!: string | null;
  @Field.string('The workflow run that it is a step of, or stands for.', nullable) workflowRunId!: string | null;
  @Field.oneOf('What started it.', TRIGGER_TYPES) triggerType!: string;
  @Field.string('Its item, such as `acme/shop#12`.', nullable) triggerRef!: string | null;
  @Field.string("The item's page.", nullable) triggerUrl!: string | null;
  @Field.string("The item's revision.", nullable) triggerRevision!: string | null;
  @Field.string('The request that it came from.') requestId!: string;
  @Field.string('The request that tries it again.', nullable) retryRequestId!: string | null;
  @Field.integer('The event that made the request.', nullable) eventId!: number | null;
  @Field.integer('Its place in a chain of runs that start each other. The first is 1.') depth!: number;
  @Field.string('What the agent said of the result.', nullable) summary!: string | null;
  @Field.string('The question that it completed with. Its work is then unfinished and unchecked.', nullable)
  question!: string | null;
  @Field.string('Why its agent said that it is stuck.', nullable) stuckReason!: string | null;
  @Field.string('Why it failed.', nullable) error!: string | null;
  @Field.string('Why a write to the tracker failed for good.', nullable) effectError!: string | null;
  @Field.string('How it really ended, if its runner said so after a forced cancel.', nullable) lateStatus!:
    string | null;
  @Field.object('The question that it is waiting on. Null once it is being stopped.', ApprovalDetailDto, nullable)
  approvalDetail!: ApprovalDetailDto | null;
  @Field.boolean('Whether it can be steered now.') canSteer!: boolean;
  @Field.objects('The texts sent to steer it, oldest first.', RunSteerDto) steers!: RunSteerDto[];
  @Field.object('Tokens and cost.', UsageDto, nullable) usage!: UsageDto | null;
  @Field.string("The executor's own id for it.", nullable) hermesRunId!: string | null;
  @Field.string("The executor's session.", nullable) hermesSessionId!: string | null;
  @Field.time('When its request joined the line.') requestedAt!: Date;
  @Field.time('When its turn came.') createdAt!: Date;
  @Field.time('When the agent accepted it.', nullable) startedAt!: Date | null;
  @Field.time('When it ended.', nullable) endedAt!: Date | null;
  @Field.time('When its status, question or transcript last changed.') progressedAt!: Date;
  @Field.time('When it last changed.') updatedAt!: Date;
}

export class RunDetailDto extends RunDto {
  @Field.string('Its organization.') orgId!: string;
  @Field.string('The exact prompt.') prompt!: string;
  @Field.number('Its time limit.') timeoutSeconds!: number;
  @Field.string("The agent's answer.", nullable) output!: string | null;
  @Field.schema('What it used and made, and what became of each check and claim.', 'Receipt') receipt!: Receipt;
}

export class RunListDto extends PageDto {
  @Field.objects('Latest update first.', RunDto) runs!: RunDto[];
}

export class OneRunDto {
  @Field.object('The run.', RunDetailDto) run!: RunDetailDto;
}

export class CancelDto {
  @Field.boolean("Free the agent now, without waiting for the runner's word. For a runner that is gone.", optional)
  force?: boolean;
}

export class ControlledRunDto extends OneRunDto {
  @Field.string("The run's id.") queued!: string;
}

function statusReasonOf(run: ListedRun): string | null {
  if (run.endedAt) return null;
  if (!run.claimedAt) return run.statusReason ?? (run.startedAt ? null : 'Waiting for a runner to take it.');
  if (run.runnerIsStale && !isBeingJudged(run))
    return 'Its runner is out of contact. It keeps its agent until the runner returns, or a forced cancel.';
  return isCanceling(run) ? 'Asked to stop; waiting for the agent to confirm.' : run.statusReason;
}

export function toRunDto(run: ListedRun): RunDto {
  const { id, status, title, agentProfile, runnerId, routeName, routeVersion, projectId, trigger, requestId, eventId } =
    run;
  const {
    depth,
    summary,
    error,
    effectError,
    lateStatus,
    usage,
    requestedAt,
    createdAt,
    startedAt,
    endedAt,
    updatedAt,
  } = run;
  return {
    id,
    status,
    statusReason: statusReasonOf(run),
    title,
    agentProfile,
    runnerId,
    routeId: run.routeId ?? 'manual',
    routeName,
    routeVersion,
    projectId,
    requestId,
    eventId,
    depth,
    workflowRunId: workflowRunIdOf(run) ?? null,
    verdict: verdictOf(run),
    isBeingChecked: isBeingJudged(run),
    isIntegration: !!trigger.isIntegration,
    followsRunId: (trigger.followUp && trigger.parentRunId) ?? null,
    triggerType: trigger.type,
    triggerRef: trigger.ref ?? null,
    triggerUrl: trigger.url || null,
    triggerRevision: trigger.revision ?? null,
    summary,
    error,
    effectError,
    lateStatus,
    usage,
    question: run.endedAt ? run.question : null,
    resumesRunId: trigger.resumes?.runId ?? null,
    stuckReason: run.stuckReason,
    progressedAt: run.progressedAt,
    approvalDetail: run.approval && !isCanceling(run) ? { ...run.approval, answered: isAnswered(run) } : null,
    retryRequestId: run.retryRequestId,
    canSteer: !endedAt && !obstacleToSteering(run),
    steers: steersOf(run),
    hermesRunId: run.externalRunId,
    hermesSessionId: run.sessionId,
    requestedAt,
    createdAt,
    startedAt,
    endedAt,
    updatedAt,
  };
}

export function toRunDetailDto(run: Run & ListedRun): RunDetailDto {
  const { prompt, timeoutSeconds } = run.execution;
  return { ...toRunDto(run), orgId: run.orgId, prompt, timeoutSeconds, output: run.output, receipt: receiptOf(run) };
}
