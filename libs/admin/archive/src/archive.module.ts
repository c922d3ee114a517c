import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { ArchiveController } from './records/archive.controller.js';
import { RetentionRules } from './records/retention-rules.js';
import { HeldRecords } from './records/held-records.js';
import { Inventory } from './records/inventory.js';
import { Prunes } from './records/prunes.js';
import { Records } from './records/records.js';
import { SearchController } from './search/search.controller.js';
import { Search } from './search/search.js';

@Module({
  imports: [DiscoveryModule],
  controllers: [SearchController, ArchiveController],
  providers: [Search, HeldRecords, Inventory, Records, Prunes, RetentionRules],
})
export class ArchiveModule {}
