import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { PlaceholderDto } from '#admin/catalog';
import { apiWriter, OWNERS, underId, VersionQuery, type Owner } from '#domain/projects';
import { toProblemDto } from '#pipeline/routing';
import { CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import {
  accepted,
  Field,
  ListQuery,
  OK,
  OkDto,
  Operation,
  PageDto,
  pageOfList,
  ProblemDto,
  schemaRef,
} from '#platform/http';
import {
  newId,
  parseWorkflow,
  WORKFLOW_EVENTS,
  WORKFLOW_TEMPLATES,
  WORKFLOW_VARIABLES,
  type Workflow,
  type WorkflowInput,
} from '#rules';
import { Schedules, type NextTick } from '../triggers/schedules.js';
import { WorkflowWarnings } from './workflow-warnings.js';
import { WorkflowWriter } from './workflow-writer.js';
import type { StoredWorkflow } from './workflow.entity.js';
import { Workflows } from './workflows.js';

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

function toWorkflowDto(stored: StoredWorkflow, ticks: NextTick[]): WorkflowDto {
  const { id, definition, version, managedBy, paused } = stored;
  const { dueAt: nextRunAt = null, isBehind = false } = ticks.find((tick) => tick.id === id) ?? {};
  return { id, definition, version, managedBy, paused, nextRunAt, isBehind };
}

const WorkflowBody = () => ApiBody({ schema: schemaRef('WorkflowInput') });

@Controller('v1')
export class WorkflowsController {
  constructor(
    private readonly workflows: Workflows,
    private readonly writer: WorkflowWriter,
    private readonly workflowWarnings: WorkflowWarnings,
    private readonly schedules: Schedules,
  ) {}

  @Get('workflow-templates')
  @Operation('List ready workflows, and what a workflow may use', WorkflowCatalogDto)
  listWorkflowTemplates(): WorkflowCatalogDto {
    return { templates: WORKFLOW_TEMPLATES, variables: WORKFLOW_VARIABLES, events: WORKFLOW_EVENTS };
  }

  @Get('workflows')
  @Operation('List workflows', WorkflowListDto)
  async listWorkflows(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<WorkflowListDto> {
    const { rows, nextCursor } = pageOfList(await this.workflows.list(orgId), query);
    const ticks = await this.schedules.nextTicks(orgId);
    return { workflows: rows.map((stored) => toWorkflowDto(stored, ticks)), nextCursor };
  }

  @Get('workflows/:id')
  @Operation('Get a workflow', OneWorkflowDto)
  async getWorkflow(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneWorkflowDto> {
    const stored = await this.workflows.get(orgId, id);
    const workflow = toWorkflowDto(stored, await this.schedules.nextTicks(orgId));
    return { workflow, warnings: await this.warningsOf(orgId, stored.definition) };
  }

  @Post('workflows')
  @WorkflowBody()
  @Idempotent()
  @Operation('Add a workflow, or replace the one with its id', OneWorkflowDto, {
    status: 201,
    description: 'Runs in flight keep the version that they began under.',
  })
  async saveWorkflow(
    @CurrentCaller() caller: Caller,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<OneWorkflowDto> {
    const workflow = { id: newId('wf'), ...accepted(parseWorkflow(body)) };
    return this.getWorkflow(caller, (await this.writer.save(apiWriter(caller), workflow, version)).id);
  }

  @Put('workflows/:id')
  @WorkflowBody()
  @Operation('Replace a workflow', OneWorkflowDto)
  async replaceWorkflow(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<OneWorkflowDto> {
    await this.workflows.get(caller.orgId, id);
    await this.writer.save(apiWriter(caller), underId(id, accepted(parseWorkflow(body))), version);
    return this.getWorkflow(caller, id);
  }

  @Delete('workflows/:id')
  @Operation('Delete a workflow. Its runs in flight go on', OkDto)
  async deleteWorkflow(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.writer.remove(apiWriter(caller), id);
    return OK;
  }

  @Post('workflows/check')
  @Requires('reader')
  @WorkflowBody()
  @Operation('Check a workflow, storing nothing', WorkflowCheckDto)
  async checkWorkflow(@CurrentCaller() { orgId }: Caller, @Body() body: unknown): Promise<WorkflowCheckDto> {
    const parsed = parseWorkflow(body);
    if (!parsed.ok) return { problems: parsed.problems.slice(0, 200).map(toProblemDto), warnings: [] };
    return { problems: [], warnings: await this.warningsOf(orgId, { id: 'draft', ...parsed.value }) };
  }

  @Post('workflows/:id/pause')
  @Requires('member')
  @Operation('Let nothing start a workflow. Its runs in flight go on', OneWorkflowDto)
  async pauseWorkflow(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneWorkflowDto> {
    await this.writer.setPaused(apiWriter(caller), id, true);
    return this.getWorkflow(caller, id);
  }

  @Post('workflows/:id/resume')
  @Requires('member')
  @Operation("Lift a workflow's pause", OneWorkflowDto)
  async resumeWorkflow(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneWorkflowDto> {
    await this.writer.setPaused(apiWriter(caller), id, false);
    return this.getWorkflow(caller, id);
  }

  private async warningsOf(orgId: string, workflow: Workflow): Promise<ProblemDto[]> {
    const warnings = await this.workflowWarnings.of(orgId, [workflow]);
    return warnings.map(({ path, message }) => toProblemDto({ path: path.slice(1), message }));
  }
}
