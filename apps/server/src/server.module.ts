import { Module, type DynamicModule } from '@nestjs/common';
import { AccessModule, IdempotencyModule } from '#access';
import { AgentLockModule, KnownNames } from '#agent-lock';
import { ArchiveModule } from '#archive';
import { AgentToolsModule } from '#agent-tools';
import { BeadsModule } from '#beads';
import { BoardModule } from '#board';
import { ChannelsModule } from '#channels';
import { CollectorsModule } from '#collectors';
import { DatabaseModule, type Connection } from '#database';
import { Deployment, RequestsUnderWay } from '#http';
import { NotificationsModule } from '#notifications';
import { OperationsModule } from '#operations';
import { ProjectsModule } from '#projects';
import { QueueModule, type QueueBackend } from '#queue';
import { ApplyModule, CatalogModule, Routes, RoutingModule } from '#routing';
import { VerificationModule } from '#verification';
import { WorkflowsModule } from '#workflows';
import { HealthController } from './health.controller.js';
import { ConfigApplier } from './config-applier.js';
import { Drain } from './drain.js';

/** Everything but its infrastructure, which the OpenAPI document does not need. */
@Module({
  imports: [
    AccessModule,
    IdempotencyModule,
    AgentLockModule,
    ProjectsModule,
    RoutingModule,
    CatalogModule,
    ApplyModule,
    CollectorsModule,
    BoardModule,
    BeadsModule,
    NotificationsModule,
    ChannelsModule,
    AgentToolsModule,
    VerificationModule,
    WorkflowsModule,
    OperationsModule,
    ArchiveModule,
  ],
  controllers: [HealthController],
  providers: [ConfigApplier, RequestsUnderWay, Drain],
})
export class ServerModule {
  constructor(names: KnownNames, routes: Routes) {
    names.readRoutesFrom(async (orgId) => (await routes.list(orgId)).map(({ id }) => id));
  }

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
