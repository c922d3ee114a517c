import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { LineView } from '#pipeline/agent-lock';
import { actorOf, CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { conflict, Operation, readPage } from '#platform/http';
import { titleFrom } from '#rules';
import { isOn } from '../definitions/workflow.entity.js';
import { Workflows } from '../definitions/workflows.js';
import { WorkflowEngine } from './workflow-engine.js';
import {
  OneWorkflowRunDto,
  toAttemptDto,
  WorkflowRunListDto,
  WorkflowRunQuery,
  WorkflowStartDto,
} from './workflow-run.dto.js';
import { overviewOf } from './workflow-run.entity.js';
import type { Attempt } from './workflow-run.js';
import { WorkflowRuns } from './workflow-runs.js';

@Controller('v1')
export class WorkflowRunsController {
  constructor(
    private readonly workflows: Workflows,
    private readonly runs: WorkflowRuns,
    private readonly engine: WorkflowEngine,
    private readonly lines: LineView,
  ) {}

  @Post('workflows/:id/runs')
  @ApiBody({ type: WorkflowStartDto, required: false })
  @Idempotent()
  @Operation('Start a workflow', OneWorkflowRunDto, { status: 201 })
  async startWorkflow(
    @CurrentCaller() caller: Caller,
    @Param('id') workflowId: string,
    @Body() dto?: WorkflowStartDto,
  ): Promise<OneWorkflowRunDto> {
    const stored = await this.workflows.get(caller.orgId, workflowId);
    if (!isOn(stored)) throw conflict('workflow_off', `The workflow is ${stored.paused ? 'paused' : 'disabled'}.`);
    const { name } = stored.definition;
    const input = dto?.input ?? '';
    const title = dto?.title ?? (titleFrom(input) || name);
    const actor = actorOf(caller);
    const { id } = await this.runs.begin(
      { orgId: caller.orgId, actor, depth: 1 },
      { workflowId, version: stored.version, name, title, input, origin: 'manual', trigger: { type: 'manual', actor } },
    );
    return this.getWorkflowRun(caller, id);
  }

  @Get('workflow-runs')
  @Operation('List workflow runs', WorkflowRunListDto)
  async listWorkflowRuns(
    @CurrentCaller() { orgId }: Caller,
    @Query() query: WorkflowRunQuery,
  ): Promise<WorkflowRunListDto> {
    const page = await readPage(query, 'place', (last, limit) => this.runs.list(orgId, query, last, limit));
    return { workflowRuns: page.rows.map(({ overview }) => overview), nextCursor: page.nextCursor };
  }

  @Get('workflow-runs/:id')
  @Operation('Get a workflow run, folded from the log', OneWorkflowRunDto)
  async getWorkflowRun(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneWorkflowRunDto> {
    const run = await this.runs.get(orgId, id);
    const definition = await this.workflows.version(orgId, run.workflowId, run.version);
    const attempts = [];
    for (const attempt of run.attempts) attempts.push(toAttemptDto(attempt, await this.lineStateOf(orgId, attempt)));
    return { workflowRun: { ...overviewOf(run), input: run.input, definition, attempts } };
  }

  @Post('workflow-runs/:id/cancel')
  @Operation('Cancel a workflow run, with the requests and runs of its steps', OneWorkflowRunDto)
  async cancelWorkflowRun(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneWorkflowRunDto> {
    await this.engine.cancel(caller.orgId, id, actorOf(caller));
    return this.getWorkflowRun(caller, id);
  }

  /** Until a step has ended, only its agent's line knows where its request stands. */
  private async lineStateOf(orgId: string, { requestId, runId }: Attempt) {
    const known = runId ?? (requestId && (await this.lines.runOf(orgId, requestId)));
    if (known || !requestId) return { runId: known || null, waitingFor: null };
    const request = await this.lines.one(orgId, requestId);
    return { runId: request.runId, waitingFor: request.wait?.reason ?? null };
  }
}
