import { OWNERS, type Owner } from '#domain/projects';
import { Field, PageDto } from '#platform/http';
import type { Destination } from '../destinations/destination.entity.js';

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

export function toWebhookDto(webhook: Destination): WebhookDto {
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
