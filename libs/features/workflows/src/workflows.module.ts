import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { RoutingModule } from '#pipeline/routing';
import { EventsModule } from '#platform/events';
import { RemovedWorkflows } from './definitions/removed-workflows.js';
import { WorkflowSection } from './definitions/workflow-section.js';
import { WorkflowWarnings } from './definitions/workflow-warnings.js';
import { WorkflowWriter } from './definitions/workflow-writer.js';
import { StoredWorkflow } from './definitions/workflow.entity.js';
import { WorkflowsController } from './definitions/workflows.controller.js';
import { Workflows } from './definitions/workflows.js';
import { AnswerSigner } from './gates/answer-signer.js';
import { Approvers } from './gates/approvers.js';
import { GateNeeds } from './gates/gate-needs.js';
import { GatesController } from './gates/gates.controller.js';
import { Gates } from './gates/gates.js';
import { Requesters } from './gates/requesters.js';
import { WORKFLOW_RETENTION } from './retention.js';
import { ParentRuns } from './runs/parent-runs.js';
import { ShellAgents } from './runs/shell-agents.js';
import { StepRequests } from './runs/step-requests.js';
import { StepStarter } from './runs/step-starter.js';
import { WorkflowEngine } from './runs/workflow-engine.js';
import { WorkflowRunRow } from './runs/workflow-run.entity.js';
import { WorkflowRunsController } from './runs/workflow-runs.controller.js';
import { WorkflowRuns } from './runs/workflow-runs.js';
import { Ancestry } from './triggers/ancestry.js';
import { EventTriggers } from './triggers/event-triggers.js';
import { Schedules, WORKFLOW_TIMES } from './triggers/schedules.js';
import { WorkflowQueueStep } from './workflow.step.js';

@Module({
  imports: [
    AgentLockModule,
    EventsModule,
    FleetModule,
    ProjectsModule,
    RoutingModule,
    RunsModule,
    TypeOrmModule.forFeature([StoredWorkflow, WorkflowRunRow]),
  ],
  controllers: [WorkflowsController, WorkflowRunsController, GatesController],
  providers: [
    Workflows,
    WorkflowWriter,
    RemovedWorkflows,
    WorkflowWarnings,
    WorkflowSection,
    WorkflowRuns,
    WorkflowEngine,
    StepStarter,
    StepRequests,
    ShellAgents,
    ParentRuns,
    WorkflowQueueStep,
    Schedules,
    EventTriggers,
    Ancestry,
    Gates,
    GateNeeds,
    AnswerSigner,
    Approvers,
    Requesters,
    WORKFLOW_TIMES,
    WORKFLOW_RETENTION,
  ],
  exports: [WorkflowWriter, WorkflowWarnings, Workflows, WorkflowRuns, WorkflowSection],
})
export class WorkflowsModule {}
