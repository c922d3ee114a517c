import { Module } from '@nestjs/common';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { BoardModule } from '#features/board';
import { ChannelsModule } from '#features/channels';
import { AgentActions } from './agent-actions.js';
import { AgentController } from './agent.controller.js';
import { ALLOWANCE_RETENTION, Allowances } from './allowances.js';
import { CurrentRuns } from './current-runs.js';
import { McpController } from './mcp.controller.js';

@Module({
  imports: [BoardModule, ChannelsModule, FleetModule, ProjectsModule, RunsModule],
  controllers: [AgentController, McpController],
  providers: [AgentActions, Allowances, CurrentRuns, ALLOWANCE_RETENTION],
})
export class AgentToolsModule {}
