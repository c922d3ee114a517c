import { Module } from '@nestjs/common';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { OutcomesModule } from '#pipeline/outcomes';
import { RoutingModule } from '#pipeline/routing';
import { EventsModule } from '#platform/events';
import { BeadClaims } from './bead-claims.js';
import { BeadNeeds } from './bead-needs.js';
import { BeadWatch } from './bead-watch.js';
import { BeadsController } from './beads.controller.js';
import { StoreCalls } from './store-calls.js';
import { STORE_TIMES, StoreOffers } from './store-offers.js';
import { StoreProtocolController } from './store-protocol.controller.js';
import { TASK_RETENTION, Tasks } from './tasks.js';

@Module({
  imports: [AgentLockModule, EventsModule, FleetModule, OutcomesModule, ProjectsModule, RoutingModule, RunsModule],
  controllers: [BeadsController, StoreProtocolController],
  providers: [StoreOffers, StoreCalls, BeadClaims, BeadNeeds, BeadWatch, Tasks, STORE_TIMES, TASK_RETENTION],
  exports: [StoreCalls, StoreOffers],
})
export class BeadsModule {}
