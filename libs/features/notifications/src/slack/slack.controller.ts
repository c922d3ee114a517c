import { Body, Controller, Delete, Get, Post, Put, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { apiWriter, OWNERS, VersionQuery, type Owner } from '#domain/projects';
import { actorOf, CurrentCaller, type Caller } from '#platform/access';
import { accepted, Field, OK, OkDto, Operation, optional, schemaRef } from '#platform/http';
import { parseWith, SLACK_EVENTS, slackSchema } from '#rules';
import { TestResultDto, toTestResultDto } from '../deliveries/delivery.dto.js';
import { Sender } from '../deliveries/sender.js';
import { SLACK_ID } from '../destinations/destination.entity.js';
import { Destinations } from '../destinations/destinations.js';
import { NotificationSettings } from '../destinations/notification-settings.js';

export class ReportTimeDto {
  @Field.string('The local time, such as `07:30`.') at!: string;
  @Field.string('Such as `Europe/Berlin`.') timeZone!: string;
}

export class SlackDto {
  @Field.boolean('Whether a URL is stored. Without one, only `version` and `availableEvents` follow.')
  configured!: boolean;
  @Field.integer('Grows with each edit. 0 while no URL is stored.') version!: number;
  @Field.strings('All that Slack can be told of.') availableEvents!: readonly string[];
  @Field.boolean('While it is off, it is told nothing.', optional) enabled?: boolean;
  @Field.strings('What it is told of.', optional) events?: readonly string[];
  @Field.object('When it gets the daily report. Left out if it gets none.', ReportTimeDto, optional)
  report?: ReportTimeDto;
  @Field.oneOf('What the config file owns is read-only here.', OWNERS, optional) managedBy?: Owner;
  @Field.string('Why deliveries keep failing.', { ...optional, nullable: true }) lastError?: string | null;
  @Field.time('When it was first saved.', optional) createdAt?: Date;
}

@Controller('v1/integrations/slack')
export class SlackController {
  constructor(
    private readonly destinations: Destinations,
    private readonly settings: NotificationSettings,
    private readonly sender: Sender,
  ) {}

  @Get()
  @Operation('Get the Slack settings, without the URL', SlackDto)
  async getSlack(@CurrentCaller() { orgId }: Caller): Promise<SlackDto> {
    const slack = await this.destinations.find(orgId, 'slack', SLACK_ID);
    if (!slack) return { configured: false, version: 0, availableEvents: SLACK_EVENTS };
    const { enabled, events, report, managedBy, trouble, createdAt } = slack;
    const stored = { enabled, events: events ?? SLACK_EVENTS, managedBy, lastError: trouble, createdAt };
    return {
      configured: true,
      version: slack.version,
      availableEvents: SLACK_EVENTS,
      ...stored,
      ...(report && { report }),
    };
  }

  @Put()
  @ApiBody({ schema: schemaRef('SlackInput') })
  @Operation('Set where in Slack to post, and what', OkDto)
  async saveSlack(
    @CurrentCaller() caller: Caller,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<OkDto> {
    await this.settings.saveSlack(apiWriter(caller), accepted(parseWith(slackSchema, body)), version);
    return OK;
  }

  @Delete()
  @Operation('Stop posting to Slack, and forget the URL', OkDto)
  async deleteSlack(@CurrentCaller() caller: Caller): Promise<OkDto> {
    await this.destinations.remove(apiWriter(caller), 'slack', SLACK_ID);
    return OK;
  }

  @Post('test')
  @Operation('Post a test message, and say what Slack answered', TestResultDto)
  async testSlack(@CurrentCaller() caller: Caller): Promise<TestResultDto> {
    const slack = await this.destinations.get(caller.orgId, 'slack', SLACK_ID);
    return toTestResultDto(await this.sender.sendTest(slack, actorOf(caller)));
  }
}
