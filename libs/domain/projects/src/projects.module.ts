import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AccessModule } from '#platform/access';
import { EventsModule } from '#platform/events';
import { Credentials } from './credentials.js';
import { IntegrationList } from './integrations/integration-list.js';
import { Integration } from './integrations/integration.entity.js';
import { INTEGRATION_CONTROLLERS } from './integrations/integrations.controller.js';
import { Integrations } from './integrations/integrations.js';
import { SharedTokens } from './integrations/shared-tokens.js';
import { TrackerLookups } from './integrations/tracker-lookups.js';
import { ItemReads, READ_TIMES } from './items/item-reads.js';
import { ItemsController } from './items/items.controller.js';
import { ITEM_RETENTION, Items } from './items/items.js';
import { StoredItem } from './items/stored-item.entity.js';
import { ProjectTrackers } from './project-trackers.js';
import { Project } from './project.entity.js';
import { ProjectsController } from './projects.controller.js';
import { PROJECT_TIMES, Projects } from './projects.js';
import { Sources } from './sources.js';

const services = [Projects, Credentials, ProjectTrackers, Items, ItemReads, Sources];

@Module({
  imports: [AccessModule, EventsModule, TypeOrmModule.forFeature([Project, Integration, StoredItem])],
  controllers: [...INTEGRATION_CONTROLLERS, ProjectsController, ItemsController],
  providers: [
    ...services,
    SharedTokens,
    TrackerLookups,
    Integrations,
    IntegrationList,
    READ_TIMES,
    PROJECT_TIMES,
    ITEM_RETENTION,
  ],
  exports: services,
})
export class ProjectsModule {}
