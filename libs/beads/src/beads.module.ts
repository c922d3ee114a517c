import { Module } from '@nestjs/common';
import { AccessModule } from '#access';
import { AgentLockModule } from '#agent-lock';
import { EventsModule } from '#events';
import { FleetModule } from '#fleet';
import { OutcomesModule } from '#outcomes';
import { ProjectsModule } from '#projects';
import { RoutingModule } from '#routing';
import { RunsModule } from '#runs';
import { BeadClaims } from './bead-claims.js';
import { BeadWatch } from './bead-watch.js';
import { BeadsController } from './beads.controller.js';
import { StoreCalls } from './store-calls.js';
import { STORE_TIMES, StoreOffers } from './store-offers.js';
import { StoreProtocolController } from './store-protocol.controller.js';
import { Tasks } from './tasks.js';

@Module({
  imports: [
    ...[AccessModule, AgentLockModule, EventsModule, FleetModule],
    ...[OutcomesModule, ProjectsModule, RoutingModule, RunsModule],
  ],
  controllers: [BeadsController, StoreProtocolController],
  providers: [StoreOffers, StoreCalls, BeadClaims, BeadWatch, Tasks, STORE_TIMES],
})
export class BeadsModule {}
