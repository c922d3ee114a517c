import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { Operation, readPage } from '#platform/http';
import { Deliveries } from './deliveries.js';
import { DeliveryListDto, DeliveryQuery, OneDeliveryDto, toDeliveryDto, toOneDeliveryDto } from './delivery.dto.js';

@Controller('v1/deliveries')
export class DeliveriesController {
  constructor(private readonly deliveries: Deliveries) {}

  @Get()
  @Operation('List messages to Slack and to webhooks, with their attempts', DeliveryListDto)
  async listDeliveries(@CurrentCaller() { orgId }: Caller, @Query() query: DeliveryQuery): Promise<DeliveryListDto> {
    const page = await readPage(query, 'place', (last, limit) => this.deliveries.list(orgId, query, last, limit));
    return { deliveries: page.rows.map(toDeliveryDto), nextCursor: page.nextCursor };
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
