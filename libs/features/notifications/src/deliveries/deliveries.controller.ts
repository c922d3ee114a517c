import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { z } from 'zod';
import { CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { decodeCursor, DEFAULT_PAGE_SIZE, Operation, toPage } from '#platform/http';
import { Deliveries } from './deliveries.js';
import { DeliveryListDto, DeliveryQuery, OneDeliveryDto, toDeliveryDto, toOneDeliveryDto } from './delivery.dto.js';

@Controller('v1/deliveries')
export class DeliveriesController {
  constructor(private readonly deliveries: Deliveries) {}

  @Get()
  @Operation('List messages to Slack and to webhooks, with their attempts', DeliveryListDto)
  async listDeliveries(@CurrentCaller() { orgId }: Caller, @Query() query: DeliveryQuery): Promise<DeliveryListDto> {
    const { cursor, limit = DEFAULT_PAGE_SIZE } = query;
    const found = await this.deliveries.list(orgId, query, decodeCursor(cursor, z.int()), limit + 1);
    const { rows, nextCursor } = toPage(found, limit, ({ place }) => place);
    return { deliveries: rows.map(toDeliveryDto), nextCursor };
  }

  @Get(':id')
  @Operation('Get a delivery, with its body', OneDeliveryDto)
  async getDelivery(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneDeliveryDto> {
    return toOneDeliveryDto(await this.deliveries.get(orgId, id));
  }

  @Post(':id/redeliver')
  @Idempotent()
  @Operation('Send a delivery again, with the same id and body', OneDeliveryDto, { status: 202 })
  async redeliver(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneDeliveryDto> {
    await this.deliveries.redeliver(caller.orgId, id);
    return this.getDelivery(caller, id);
  }
}
