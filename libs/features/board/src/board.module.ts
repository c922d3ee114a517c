import { Module } from '@nestjs/common';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { CollectorsModule } from '#pipeline/collectors';
import { OutcomesModule } from '#pipeline/outcomes';
import { RoutingModule } from '#pipeline/routing';
import { EventsModule } from '#platform/events';
import { BoardController } from './api/board.controller.js';
import { CardsController } from './api/cards.controller.js';
import { CardWriter } from './card-writer.js';
import { Assignees } from './card/assignees.js';
import { CardStreams } from './card/card-streams.js';
import { CardTable } from './card/card-table.js';
import { Dependencies } from './card/dependencies.js';
import { Cards } from './cards.js';
import { CardItems } from './tracker/card-items.js';
import { CardOutcomes } from './tracker/card-outcomes.js';
import { BoardView } from './views/board-view.js';
import { BoardSweep, CARD_TIMES } from './work/board-sweep.js';
import { CardLanes } from './work/card-lanes.js';
import { CardRequests } from './work/card-requests.js';
import { CARD_RETENTION, CardRounds } from './work/card-rounds.js';
import { IntegrationResults } from './work/integration-results.js';
import { Integrator } from './work/integrator.js';
import { ReviewLimit } from './work/review-limit.js';
import { RoutedWork } from './work/routed-work.js';

@Module({
  imports: [
    AgentLockModule,
    CollectorsModule,
    EventsModule,
    FleetModule,
    OutcomesModule,
    ProjectsModule,
    RoutingModule,
    RunsModule,
  ],
  controllers: [BoardController, CardsController],
  providers: [
    Cards,
    CardWriter,
    CardStreams,
    CardTable,
    Dependencies,
    Assignees,
    BoardView,
    CardItems,
    CardOutcomes,
    CardRequests,
    CardRounds,
    RoutedWork,
    CardLanes,
    Integrator,
    IntegrationResults,
    ReviewLimit,
    BoardSweep,
    CARD_TIMES,
    CARD_RETENTION,
  ],
  exports: [Cards, CardStreams, BoardView, BoardSweep, CardOutcomes, CardTable, RoutedWork],
})
export class BoardModule {}
