import { Module, type DynamicModule } from '@nestjs/common';
import { ApplyModule } from '#admin/apply';
import { ArchiveModule } from '#admin/archive';
import { CatalogModule } from '#admin/catalog';
import { InsightModule } from '#admin/insight';
import { OperationsModule } from '#admin/operations';
import { ProjectsModule } from '#domain/projects';
import { AgentToolsModule } from '#features/agent-tools';
import { BeadsModule } from '#features/beads';
import { BoardModule } from '#features/board';
import { ChannelsModule } from '#features/channels';
import { DiscussionsModule } from '#features/discussions';
import { NotificationsModule } from '#features/notifications';
import { PullRequestsModule } from '#features/pull-requests';
import { QuestionsModule } from '#features/questions';
import { VerificationModule } from '#features/verification';
import { WorkflowsModule } from '#features/workflows';
import { AgentLockModule } from '#pipeline/agent-lock';
import { CollectorsModule } from '#pipeline/collectors';
import { RoutingModule } from '#pipeline/routing';
import { AccessModule } from '#platform/access';
import { DatabaseModule, type Connection } from '#platform/database';
import { EventsModule } from '#platform/events';
import { Deployment, RequestsUnderWay } from '#platform/http';
import { QueueModule, type QueueBackend } from '#platform/queue';
import { ConfigApplier } from './config-applier.js';
import { Drain } from './drain.js';
import { HealthController } from './health.controller.js';
import { PORTS } from './ports.js';

/** The whole server. `forRoot` adds the database and the queues, which the OpenAPI document does not need. */
@Module({
  imports: [
    AccessModule,
    AgentLockModule,
    ProjectsModule,
    RoutingModule,
    InsightModule,
    CatalogModule,
    ApplyModule,
    CollectorsModule,
    BoardModule,
    BeadsModule,
    NotificationsModule,
    ChannelsModule,
    DiscussionsModule,
    QuestionsModule,
    AgentToolsModule,
    PullRequestsModule,
    VerificationModule,
    WorkflowsModule,
    OperationsModule,
    ArchiveModule,
    EventsModule,
  ],
  controllers: [HealthController],
  providers: [ConfigApplier, RequestsUnderWay, Drain, ...PORTS],
  exports: PORTS,
})
export class ServerModule {
  static forRoot(deployment: Deployment, connection: Connection, queues: QueueBackend): DynamicModule {
    return {
      module: ServerModule,
      global: true,
      imports: [DatabaseModule.forRoot(connection), QueueModule.forRoot(queues)],
      providers: [{ provide: Deployment, useValue: deployment }],
      exports: [Deployment],
    };
  }
}
