import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { z } from 'zod';
import { Items } from '#domain/projects';
import { actorOf, CurrentCaller, Requires, type Caller } from '#platform/access';
import { conflict, decodeCursor, DEFAULT_PAGE_SIZE, OK, OkDto, Operation, toPage } from '#platform/http';
import { heldTextOf } from './held-text.js';
import { LineView } from './line-view.js';
import { ManualDrops } from './manual-drops.js';
import {
  DropAllDto,
  DroppedDto,
  OneRequestDto,
  QueueDto,
  QueueQuery,
  ReleaseAllDto,
  ReleasedDto,
  ReleaseDto,
  toRequestDto,
} from './queue.dto.js';
import { Requests, UNTRUSTED } from './requests.js';

const by = (caller: Caller) => ({ actor: actorOf(caller), cause: 'api' });

@Controller('v1/queue')
export class QueueController {
  constructor(
    private readonly view: LineView,
    private readonly requests: Requests,
    private readonly drops: ManualDrops,
    private readonly items: Items,
  ) {}

  @Get()
  @Operation('List the requests that wait, are held or are parked, each with its reason', QueueDto)
  async listQueue(@CurrentCaller() { orgId }: Caller, @Query() query: QueueQuery): Promise<QueueDto> {
    const { cursor, limit = DEFAULT_PAGE_SIZE } = query;
    const found = await this.view.open(orgId, query, decodeCursor(cursor, z.tuple([z.int32(), z.int()])), limit + 1);
    const { rows, nextCursor } = toPage(found, limit, ({ priority, place }) => [priority, place]);
    const counts = await this.view.counts(orgId);
    const total = (status: 'waiting' | 'held') => counts.reduce((sum, count) => sum + count[status], 0);
    const stranded = await this.view.countStranded(orgId);
    return {
      requests: rows.map(toRequestDto),
      waiting: total('waiting'),
      held: total('held'),
      ...stranded,
      nextCursor,
    };
  }

  @Get(':id')
  @Operation('Get a request, also once it has started or was dropped', OneRequestDto)
  async getRequest(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneRequestDto> {
    const request = toRequestDto(await this.view.one(orgId, id));
    if (request.heldFor !== UNTRUSTED) return { request, heldText: null };
    const { work, itemId } = await this.requests.get(orgId, id);
    return { request, heldText: itemId ? heldTextOf(work, (await this.items.get(itemId)).snapshot) : null };
  }

  @Post(':id/release')
  @Requires('member')
  @ApiBody({ type: ReleaseDto, required: false })
  @Operation('Release a held request', OneRequestDto)
  async releaseRequest(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() shown?: ReleaseDto,
  ): Promise<OneRequestDto> {
    await this.requests.release(caller.orgId, id, by(caller), shown ?? {});
    return this.getRequest(caller, id);
  }

  @Post('release')
  @Requires('member')
  @ApiBody({ type: ReleaseAllDto, required: false })
  @Operation("Release every held request, or those of one route, except strangers' work", ReleasedDto)
  async releaseRequests(@CurrentCaller() caller: Caller, @Body() dto?: ReleaseAllDto): Promise<ReleasedDto> {
    return { released: await this.requests.releaseAll(caller.orgId, dto?.routeId ?? undefined, by(caller)) };
  }

  @Post('drop')
  @Requires('member')
  @Operation('Drop every held or every parked request, or those of one route or project', DroppedDto)
  async dropRequests(@CurrentCaller() caller: Caller, @Body() dto: DropAllDto): Promise<DroppedDto> {
    return { dropped: await this.drops.drop(caller.orgId, dto, by(caller)) };
  }

  @Delete(':id')
  @Requires('member')
  @Operation('Drop a request that has not started', OkDto, {
    description: 'Its route leaves the item alone until a trusted person triggers it again.',
  })
  async dropRequest(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.drops.drop(caller.orgId, { id }, by(caller));
    const runId = await this.view.runOf(caller.orgId, id);
    if (runId) throw conflict('already_started', `The request has started. Cancel its run, ${runId}.`);
    return OK;
  }
}
