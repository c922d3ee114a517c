import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { LineView } from '#pipeline/agent-lock';
import { actorOf, CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { conflict, Operation, readPage } from '#platform/http';
import { titleFrom } from '#rules';
import { isOn } from '../definitions/workflow.entity.js';
import { Workflows } from '../definitions/workflows.js';
import { WorkflowEngine } from './workflow-engine.js';
import type { Start } from './workflow-events.js';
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
  @Requires('member')
  @ApiBody({ type: WorkflowStartDto, required: false })
  @Idempotent()
  @Operation('Start a workflow', OneWorkflowRunDto, { status: 201 })
  async startWorkflow(
    @CurrentCaller() caller: Caller,
    @Param('id') workflowId: string,
    @Body() dto?: WorkflowStartDto,
  ): Promise<OneWorkflowRunDto> {
    const input = dto?.input ?? '';
    const trigger = { type: 'manual', actor: actorOf(caller) };
    return this.start(caller, workflowId, { input, title: dto?.title ?? titleFrom(input), trigger });
  }

  @Post('workflow-runs/:id/retry')
  @Requires('member')
  @Idempotent()
  @Operation('Run a workflow again, with the input and trigger of a run that did not complete', OneWorkflowRunDto, {
    status: 201,
    description:
      "It begins at the first step of the workflow as it is now. For one that a route started, retry the route's run.",
  })
  async retryWorkflowRun(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneWorkflowRunDto> {
    const { workflowId, ending, parent, input, title, trigger, byStranger } = await this.runs.get(caller.orgId, id);
    if (!ending || ending === 'completed')
      throw conflict('not_retryable', `The workflow run ${ending ? 'has completed' : 'has not ended'}.`);
    // Only the route's run carries the item's claim, marker and outcome.
    if (parent) throw conflict('not_retryable', `Run ${parent.runId} stands for this workflow run. Retry that one.`);
    return this.start(caller, workflowId, { input, title, trigger, byStranger, retryOf: id });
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
  @Requires('member')
  @Operation('Cancel a workflow run, with the requests and runs of its steps', OneWorkflowRunDto)
  async cancelWorkflowRun(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneWorkflowRunDto> {
    await this.engine.cancel(caller.orgId, id, actorOf(caller));
    return this.getWorkflowRun(caller, id);
  }

  private async start(
    caller: Caller,
    workflowId: string,
    given: Pick<Start, 'input' | 'title' | 'trigger' | 'byStranger' | 'retryOf'>,
  ) {
    const stored = await this.workflows.get(caller.orgId, workflowId);
    if (!isOn(stored)) throw conflict('workflow_off', `The workflow is ${stored.paused ? 'paused' : 'disabled'}.`);
    const { name } = stored.definition;
    const { id } = await this.runs.begin(
      { orgId: caller.orgId, actor: actorOf(caller), depth: 1 },
      { ...given, workflowId, version: stored.version, name, title: given.title || name, origin: 'manual' },
    );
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
