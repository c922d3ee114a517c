import { Field, PageDto } from '#platform/http';
import { ALERT_TYPES, type AlertType } from '#rules';
import type { Alert } from './alert.entity.js';
import { ALERT_TEXTS } from './alert-texts.js';

export class AlertDto {
  @Field.oneOf('What is wrong.', ALERT_TYPES) type!: AlertType;
  @Field.string('The id of the runner, project, agent, run, destination or queue.') subject!: string;
  @Field.string('The same, as a sentence.') title!: string;
  @Field.string('The cause, as it was when the alert was raised.', { nullable: true }) detail!: string | null;
  @Field.string('What it means, and what to do.') advice!: string;
  @Field.time('When it was raised.') raisedAt!: Date;
}

export class AlertListDto extends PageDto {
  @Field.objects('Oldest first.', AlertDto) alerts!: AlertDto[];
}

export function toAlertDto({ type, subject, name, detail, raisedAt }: Alert): AlertDto {
  const { raised, advice } = ALERT_TEXTS[type];
  return { type, subject, title: raised(name), detail, advice, raisedAt };
}
