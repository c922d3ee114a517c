import { Controller, Param, Post, Req } from '@nestjs/common';
import { ApiBody, ApiConsumes } from '@nestjs/swagger';
import type { Request } from 'express';
import { Requires } from '#platform/access';
import { OK, OkDto, Operation } from '#platform/http';
import { Webhooks } from './webhooks.js';

@Controller('webhooks')
export class WebhooksController {
  constructor(private readonly webhooks: Webhooks) {}

  @Post(':hook')
  @Requires('nothing')
  @ApiConsumes('application/json', 'application/x-www-form-urlencoded')
  @ApiBody({ schema: { type: 'object', description: "The tracker's payload, up to 25 MiB." } })
  @Operation("Take a tracker's webhook, or a generic one", OkDto, {
    description: "A project's `webhookUrl`. The delivery must be signed with its `webhookSecret`.",
  })
  async receiveWebhook(@Param('hook') hook: string, @Req() request: Request) {
    await this.webhooks.receive(hook, request);
    return OK;
  }
}
