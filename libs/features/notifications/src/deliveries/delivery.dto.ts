import { Field, nullable, optional, PageDto, PageQuery } from '#platform/http';
import { DESTINATION_KINDS, type DestinationKind } from '../destinations/destination.entity.js';
import { slackMessage, type Notice } from '../slack/slack-message.js';
import { recipientOf, type LoggedDelivery } from './deliveries.js';
import { DELIVERY_STATUSES, type DeliveryStatus } from './delivery.entity.js';

export class DeliveryQuery extends PageQuery {
  @Field.oneOf('Only deliveries to this kind of destination.', DESTINATION_KINDS, optional) kind?: DestinationKind;
  @Field.string("Only this webhook's deliveries.", optional) webhookId?: string;
  @Field.string('Only deliveries about this run.', optional) runId?: string;
  @Field.oneOf('Only deliveries in this status.', DELIVERY_STATUSES, optional) status?: DeliveryStatus;
}

export class DeliveryAttemptDto {
  @Field.time('When it was sent.') at!: string;
  @Field.integer("The receiver's status. Null when no answer came.", nullable) httpStatus!: number | null;
  @Field.string('Why it failed.', nullable) error!: string | null;
  @Field.integer('How long it took.') durationMs!: number;
}

export class DeliveryDto {
  @Field.string('Its id, which a webhook gets as `webhook-id`.') id!: string;
  @Field.oneOf('Where it goes.', DESTINATION_KINDS) kind!: DestinationKind;
  @Field.string('The webhook that it goes to.', nullable) webhookId!: string | null;
  @Field.string("`Slack`, or the webhook's name for people.") to!: string;
  @Field.boolean('Whether its destination is switched off. Nothing is sent until it is on again.')
  isSwitchedOff!: boolean;
  @Field.string("Its event's type, or `test`.") type!: string;
  @Field.integer('Its event.', nullable) eventId!: number | null;
  @Field.string('The run that it is about.', nullable) runId!: string | null;
  @Field.oneOf('Where it stands.', DELIVERY_STATUSES) status!: DeliveryStatus;
  @Field.objects('The last 30 attempts, oldest first.', DeliveryAttemptDto) attempts!: DeliveryAttemptDto[];
  @Field.string('Why the last attempt failed.', nullable) lastError!: string | null;
  @Field.time('The earliest time of its next attempt, after a failure.', nullable) retryAt!: Date | null;
  @Field.time('When it was planned.') createdAt!: Date;
  @Field.time('When it landed, or failed for good.', nullable) settledAt!: Date | null;
}

export class DeliveryListDto extends PageDto {
  @Field.objects('Newest first.', DeliveryDto) deliveries!: DeliveryDto[];
}

export class OneDeliveryDto {
  @Field.object('The delivery.', DeliveryDto) delivery!: DeliveryDto;
  @Field.string('The JSON that it sends.') body!: string;
}

export class TestResultDto {
  @Field.boolean('Whether the receiver took it.') ok!: boolean;
  @Field.string('Why not.', nullable) error!: string | null;
  @Field.object('The delivery.', DeliveryDto) delivery!: DeliveryDto;
}

export function toDeliveryDto(delivery: LoggedDelivery): DeliveryDto {
  const { id, kind, destinationId, type, eventId, runId, status, attempts, createdAt, settledAt } = delivery;
  return {
    id,
    kind,
    webhookId: kind === 'webhook' ? destinationId : null,
    to: recipientOf(delivery),
    isSwitchedOff: !delivery.enabled,
    type,
    eventId,
    runId,
    status,
    attempts,
    lastError: attempts.at(-1)?.error ?? null,
    retryAt: status === 'pending' && delivery.failures && delivery.enabled ? delivery.dueAt : null,
    createdAt,
    settledAt,
  };
}

export function toOneDeliveryDto(delivery: LoggedDelivery): OneDeliveryDto {
  const { kind, payload, folded } = delivery;
  const sent = kind === 'slack' ? slackMessage(payload as Notice, folded) : payload;
  return { delivery: toDeliveryDto(delivery), body: JSON.stringify(sent) };
}

export function toTestResultDto(sent: LoggedDelivery): TestResultDto {
  const delivery = toDeliveryDto(sent);
  return { ok: delivery.status === 'landed', error: delivery.lastError, delivery };
}
