import { PlaceholderDto } from '#admin/catalog';
import { OWNERS, type Owner } from '#domain/projects';
import { Field, PageDto, ProblemDto } from '#platform/http';
import type { Workflow, WorkflowInput } from '#rules';
import type { NextTick } from '../triggers/schedules.js';
import type { StoredWorkflow } from './workflow.entity.js';

export class WorkflowDto {
  @Field.string('Its id.') id!: string;
  @Field.schema('As it is saved.', 'Workflow') definition!: Workflow;
  @Field.integer('Grows with each edit.') version!: number;
  @Field.oneOf('What the config file owns is read-only here, but for pausing.', OWNERS) managedBy!: Owner;
  @Field.boolean('Nothing starts it while it is.') paused!: boolean;
  @Field.time('When its schedule is next due.', { nullable: true }) nextRunAt!: Date | null;
  @Field.boolean('Its schedule waits for the work of an earlier run.') isBehind!: boolean;
}

export class WorkflowListDto extends PageDto {
  @Field.objects('By id.', WorkflowDto) workflows!: WorkflowDto[];
}

export class OneWorkflowDto {
  @Field.object('The workflow.', WorkflowDto) workflow!: WorkflowDto;
  @Field.objects('What looks like a mistake, but stops nothing.', ProblemDto) warnings!: ProblemDto[];
}

export class WorkflowCheckDto {
  @Field.objects('What would keep it from being saved.', ProblemDto) problems!: ProblemDto[];
  @Field.objects('What looks like a mistake, but stops nothing.', ProblemDto) warnings!: ProblemDto[];
}

export class WorkflowTemplateDto {
  @Field.string('Its id.') id!: string;
  @Field.string('Its name.') name!: string;
  @Field.string('What it does.') summary!: string;
  @Field.objects('The tokens to replace.', PlaceholderDto) placeholders!: PlaceholderDto[];
  @Field.schema('The workflow, with those tokens.', 'WorkflowInput') workflow!: WorkflowInput;
}

export class WorkflowCatalogDto {
  @Field.objects('Ready workflows.', WorkflowTemplateDto) templates!: WorkflowTemplateDto[];
  @Field.strings('The variables that any step may use, beside `steps.NAME.…`.') variables!: string[];
  @Field.strings('The types of event that can be a trigger.') events!: string[];
}

export function toWorkflowDto(stored: StoredWorkflow, ticks: NextTick[]): WorkflowDto {
  const { id, definition, version, managedBy, paused } = stored;
  const { dueAt: nextRunAt = null, isBehind = false } = ticks.find((tick) => tick.id === id) ?? {};
  return { id, definition, version, managedBy, paused, nextRunAt, isBehind };
}
