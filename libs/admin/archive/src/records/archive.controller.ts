import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { CallId, CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { OK, OkDto, Operation } from '#platform/http';
import {
  ArchiveDto,
  PruneCreateDto,
  PruneDto,
  RecordListDto,
  RecordQuery,
  RemovalDto,
  RemovedDto,
} from './archive.dto.js';
import { Inventory } from './inventory.js';
import { Prunes } from './prunes.js';
import { Records } from './records.js';

@Controller('v1/archive')
export class ArchiveController {
  constructor(
    private readonly inventory: Inventory,
    private readonly records: Records,
    private readonly prunes: Prunes,
  ) {}

  @Get()
  @Operation('Say how much is stored, since when, and how fast it grows', ArchiveDto)
  getArchive(@CurrentCaller() caller: Caller): Promise<ArchiveDto> {
    return this.inventory.take(caller);
  }

  @Get('records')
  @Operation('Read everything that is stored, or what a prune would remove', RecordListDto)
  async listRecords(
    @CurrentCaller() { orgId }: Caller,
    @Query() { cursor, pruneId }: RecordQuery,
  ): Promise<RecordListDto> {
    return this.records.page(orgId, cursor, pruneId === undefined ? undefined : await this.prunes.get(orgId, pruneId));
  }

  @Post('prunes')
  @Idempotent({ inSteps: true })
  @Operation('Work out what may be removed', PruneDto, {
    status: 201,
    description: 'Removes nothing. List its records, store them, and then name them for removal.',
  })
  async beginPrune(
    @CurrentCaller() { orgId }: Caller,
    @Body() body: PruneCreateDto,
    @CallId() callId?: string,
  ): Promise<PruneDto> {
    const { id, before, runsBefore } = await this.prunes.begin(orgId, new Date(body.before), callId);
    return { id, before, runsBefore };
  }

  @Post('prunes/:id/removals')
  @Operation("Remove a batch of a prune's records, for good", RemovedDto)
  removeRecords(
    @CurrentCaller() { orgId }: Caller,
    @Param('id') id: string,
    @Body() body: RemovalDto,
  ): Promise<RemovedDto> {
    return this.prunes.remove(orgId, id, body);
  }

  @Delete('prunes/:id')
  @Operation('End a prune', OkDto)
  async endPrune(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.prunes.end(orgId, id);
    return OK;
  }
}
