import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { apiWriter, OWNERS, VersionQuery, type Owner } from '#domain/projects';
import { actorOf, CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { accepted, Field, ListQuery, OK, OkDto, Operation, PageDto, pageOfList, schemaRef } from '#platform/http';
import { EVENT_TYPES, parseWith, webhookSchema, type WebhookSpec } from '#rules';
import { TestResultDto, toTestResultDto } from '../deliveries/delivery.dto.js';
import { Sender } from '../deliveries/sender.js';
import type { Destination } from '../destinations/destination.entity.js';
import { Destinations } from '../destinations/destinations.js';
import { NotificationSettings } from '../destinations/notification-settings.js';

export class WebhookDto {
  @Field.string('Its name.') id!: string;
  @Field.integer('Grows with each edit.') version!: number;
  @Field.string('Its URL, without the query, which may hold a token.') address!: string;
  @Field.string('What it is for.', { nullable: true }) description!: string | null;
  @Field.strings('The types and families of event that it gets.') events!: string[];
  @Field.boolean('While it is off, it is told nothing.') enabled!: boolean;
  @Field.oneOf('What the config file owns is read-only here.', OWNERS) managedBy!: Owner;
  @Field.string('Why deliveries keep failing.', { nullable: true }) lastError!: string | null;
  @Field.time('When it was first saved.') createdAt!: Date;
}

export class WebhookListDto extends PageDto {
  @Field.objects('By id.', WebhookDto) webhooks!: WebhookDto[];
  @Field.strings('Every type of event.') availableEvents!: readonly string[];
}

export class OneWebhookDto {
  @Field.object('The webhook.', WebhookDto) webhook!: WebhookDto;
  @Field.string('Its signing secret, only in the answer that made one.', { optional: true }) secret?: string;
}

function toWebhookDto(webhook: Destination): WebhookDto {
  const { id, version, address, description, events, enabled, managedBy, trouble, createdAt } = webhook;
  return {
    id,
    version,
    address,
    description,
    events: events ?? ['*'],
    enabled,
    managedBy,
    lastError: trouble,
    createdAt,
  };
}

@Controller('v1/webhooks')
export class OutboundWebhooksController {
  constructor(
    private readonly destinations: Destinations,
    private readonly settings: NotificationSettings,
    private readonly sender: Sender,
  ) {}

  @Get()
  @Operation('List outbound webhooks', WebhookListDto)
  async listWebhooks(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<WebhookListDto> {
    const { rows, nextCursor } = pageOfList(await this.destinations.list(orgId, 'webhook'), query);
    return { webhooks: rows.map(toWebhookDto), availableEvents: EVENT_TYPES, nextCursor };
  }

  @Get(':id')
  @Operation('Get an outbound webhook', OneWebhookDto)
  async getWebhook(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneWebhookDto> {
    return { webhook: toWebhookDto(await this.destinations.get(orgId, 'webhook', id)) };
  }

  @Post()
  @ApiBody({ schema: schemaRef('WebhookInput') })
  @Idempotent()
  @Operation('Add an outbound webhook, or replace the one with its id', OneWebhookDto, { status: 201 })
  saveWebhook(
    @CurrentCaller() caller: Caller,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<OneWebhookDto> {
    return this.save(caller, accepted(parseWith(webhookSchema, body)), version);
  }

  @Put(':id')
  @ApiBody({ schema: schemaRef('WebhookInput') })
  @Operation('Replace an outbound webhook', OneWebhookDto)
  async replaceWebhook(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<OneWebhookDto> {
    await this.destinations.get(caller.orgId, 'webhook', id);
    return this.save(caller, { ...accepted(parseWith(webhookSchema, body)), id }, version);
  }

  @Delete(':id')
  @Operation('Delete an outbound webhook, with its deliveries', OkDto)
  async deleteWebhook(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.destinations.remove(apiWriter(caller), 'webhook', id);
    return OK;
  }

  @Post(':id/test')
  @Operation('Send a signed `test` event, and say what the receiver answered', TestResultDto)
  async testWebhook(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<TestResultDto> {
    const webhook = await this.destinations.get(caller.orgId, 'webhook', id);
    return toTestResultDto(await this.sender.sendTest(webhook, actorOf(caller)));
  }

  private async save(caller: Caller, spec: WebhookSpec, version: number | undefined): Promise<OneWebhookDto> {
    const { webhook, newSecret } = await this.settings.saveWebhook(apiWriter(caller), spec, version);
    return { webhook: toWebhookDto(webhook), secret: newSecret };
  }
}
