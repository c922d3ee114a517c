import { Field, nullable, optional, PageDto, PageQuery } from '#platform/http';
import type { Workflow } from '#rules';
import { ORIGINS } from './workflow-events.js';
import { WORKFLOW_RUN_STATUSES, type WorkflowRunStatus } from './workflow-run.entity.js';
import { ATTEMPT_STATUSES, type Attempt } from './workflow-run.js';

export class WorkflowStartDto {
  @Field.string('What its steps get as `{{input}}`.', { ...optional, maxLength: 100_000 }) input?: string;
  @Field.string("By default the input's first line.", { ...optional, minLength: 1, maxLength: 200 }) title?: string;
}

export class WorkflowRunQuery extends PageQuery {
  @Field.string("Only this workflow's runs.", optional) workflowId?: string;
  @Field.oneOf('Only runs in this status.', WORKFLOW_RUN_STATUSES, optional) status?: WorkflowRunStatus;
}

export class WorkflowRunDto {
  @Field.string('Its id.') id!: string;
  @Field.string('Its workflow.') workflowId!: string;
  @Field.integer('The version that it began under, and keeps.') version!: number;
  @Field.string("The workflow's name in that version.") name!: string;
  @Field.string('What it is about.') title!: string;
  @Field.oneOf('`waiting` is at a gate.', WORKFLOW_RUN_STATUSES) status!: WorkflowRunStatus;
  @Field.oneOf('What started it.', ORIGINS) origin!: string;
  @Field.string('The person, route, schedule or event.') startedBy!: string;
  @Field.string('Its item.', nullable) ref!: string | null;
  @Field.string("The item's page.", nullable) url!: string | null;
  @Field.string("The route's run that stands for it.", nullable) parentRunId!: string | null;
  @Field.string('The step that it is at, or ended at.', nullable) step!: string | null;
  @Field.string('The gate that it waits at.', nullable) gateId!: string | null;
  @Field.string('Why it did not complete.', nullable) error!: string | null;
  @Field.time('When it started.') createdAt!: string;
  @Field.time('When it last moved.') updatedAt!: string;
  @Field.time('When it ended.', nullable) endedAt!: string | null;
}

export class StepAttemptDto {
  @Field.string("The step's name.") step!: string;
  @Field.integer("Counts the step's attempts from 1.") round!: number;
  @Field.oneOf('`requested` is an agent step that did not wait.', ATTEMPT_STATUSES) status!: Attempt['status'];
  @Field.string('Why it has not begun, while its request is in a line.', nullable) waitingFor!: string | null;
  @Field.string('Its request.', nullable) requestId!: string | null;
  @Field.string('Its run, once that has begun.', nullable) runId!: string | null;
  @Field.string('Its result in short.', nullable) summary!: string | null;
  @Field.string('What later steps get as its `output`.', nullable) output!: string | null;
  @Field.string('Why it failed.', nullable) error!: string | null;
  @Field.string('The step that its failure sent the run back to.', nullable) backTo!: string | null;
  @Field.string('For a gate: its id.', nullable) gateId!: string | null;
  @Field.string('For a gate: who answered.', nullable) by!: string | null;
  @Field.string('For a gate: their note.', nullable) note!: string | null;
  @Field.time('When it started.') startedAt!: Date;
  @Field.time('When it ended.', nullable) endedAt!: Date | null;
}

export class WorkflowRunDetailDto extends WorkflowRunDto {
  @Field.string('Its `{{input}}`.') input!: string;
  @Field.schema('The workflow, in the version of this run.', 'Workflow') definition!: Workflow;
  @Field.objects('Each time that a step was taken, in order.', StepAttemptDto) attempts!: StepAttemptDto[];
}

export class WorkflowRunListDto extends PageDto {
  @Field.objects('Newest first.', WorkflowRunDto) workflowRuns!: WorkflowRunDto[];
}

export class OneWorkflowRunDto {
  @Field.object('The workflow run.', WorkflowRunDetailDto) workflowRun!: WorkflowRunDetailDto;
}

export function toAttemptDto(attempt: Attempt, line: Pick<StepAttemptDto, 'runId' | 'waitingFor'>): StepAttemptDto {
  const { step, round, status, startedAt, endedAt = null, requestId = null, backTo = null, gate } = attempt;
  const { summary = null, output = null, error = null, by = null, note = null } = attempt;
  return {
    step,
    round,
    status,
    ...line,
    requestId,
    summary,
    output,
    error,
    backTo,
    gateId: gate?.gateId ?? null,
    by,
    note,
    startedAt,
    endedAt,
  };
}
