import { Module } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { OutcomesModule } from '#pipeline/outcomes';
import { RoutingModule } from '#pipeline/routing';
import { EventsModule } from '#platform/events';
import { AuditController, AuditLog } from './audit/audit.controller.js';
import { AuditInterceptor } from './audit/audit.interceptor.js';
import { CommandsController } from './commands/commands.controller.js';
import { COMMAND_TIMES, RunningCommands } from './commands/running-commands.js';
import { DecisionLogger } from './decision-logger.js';
import { Health } from './health.js';
import { Heartbeat } from './heartbeat.js';
import { Gauges } from './metrics/gauges.js';
import { MetricsRecorder } from './metrics/metrics-recorder.js';
import { MetricsController } from './metrics/metrics.controller.js';
import { Totals } from './metrics/totals.js';
import { RestoreRecovery } from './restore-recovery.js';
import { BulkRetries } from './retry/bulk-retries.js';
import { BulkRetryController } from './retry/bulk-retry.controller.js';
import { RetryCandidates } from './retry/retry-candidates.js';

@Module({
  imports: [AgentLockModule, EventsModule, OutcomesModule, ProjectsModule, RoutingModule, RunsModule],
  controllers: [AuditController, BulkRetryController, CommandsController, MetricsController],
  providers: [
    AuditLog,
    RunningCommands,
    { provide: APP_INTERCEPTOR, useClass: AuditInterceptor },
    Gauges,
    Totals,
    MetricsRecorder,
    BulkRetries,
    RetryCandidates,
    DecisionLogger,
    Health,
    Heartbeat,
    RestoreRecovery,
    COMMAND_TIMES,
  ],
  exports: [Health, MetricsRecorder],
})
export class OperationsModule {}
