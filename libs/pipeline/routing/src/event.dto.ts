import type { RoutableEvent } from '#domain/projects';
import { DECISION_OUTCOMES, type LoggedEvent } from '#platform/events';
import { Field, nullable, optional, PageDto, PageQuery } from '#platform/http';
import { OBSTACLES } from '#rules';

export class EventQuery extends PageQuery {
  @Field.string("Only this project's events.", optional) projectId?: string;
  @Field.string("Only this item's events.", optional) ref?: string;
  @Field.string('Only events of this type.', optional) type?: string;
}

export class ChangesDto {
  @Field.strings('Labels added.', optional) labelsAdded?: string[];
  @Field.strings('Labels removed.', optional) labelsRemoved?: string[];
  @Field.strings('Assignees added.', optional) assigneesAdded?: string[];
  @Field.strings('Assignees removed.', optional) assigneesRemoved?: string[];
  @Field.strings('Reviews requested.', optional) reviewersAdded?: string[];
}

export class CandidateDto {
  @Field.string('A route whose clauses matched.') routeId!: string;
  @Field.oneOf('What became of it.', ['selected', ...OBSTACLES]) verdict!: string;
  @Field.string('Why.') detail!: string;
  @Field.string('Why whoever satisfied it may not fire it.', optional) stranger?: string;
}

export class DecisionDto {
  @Field.oneOf('`noted` is for events that no route can match.', DECISION_OUTCOMES) outcome!: string;
  @Field.string('Why it was skipped or held, as a word.', optional) reason?: string;
  @Field.string('The same, as a sentence.') detail!: string;
  @Field.string('The route concerned.', optional) routeId?: string;
  @Field.string('The request concerned.', optional) requestId?: string;
  @Field.objects('The first 50 routes whose clauses matched.', CandidateDto, optional) candidates?: CandidateDto[];
}

export class EventDto {
  @Field.integer('Its place in the log.') id!: number;
  @Field.string('A trigger type, or such as `run.completed` and `request.held`.') type!: string;
  @Field.string('Its project.', nullable) projectId!: string | null;
  @Field.string('Its item.', nullable) ref!: string | null;
  @Field.string("The item's title.", nullable) title!: string | null;
  @Field.string('The run that it is about.', nullable) runId!: string | null;
  @Field.string('Who did it, as far as is known.') actor!: string;
  @Field.string('What brought it here, such as `poll`, `read`, `effect` or `api`.') cause!: string;
  @Field.string('The run that caused it.', nullable) causeRunId!: string | null;
  @Field.object('Null for backlog, and for events that are no change of an item.', ChangesDto, nullable)
  changes!: ChangesDto | null;
  @Field.object('Null only until routing has seen it.', DecisionDto, nullable) decision!: DecisionDto | null;
  @Field.time('When it was recorded.') createdAt!: Date;
}

export class EventListDto extends PageDto {
  @Field.objects('Newest first.', EventDto) events!: EventDto[];
}

export function toEventDto(event: LoggedEvent<Partial<RoutableEvent>>): EventDto {
  const { id, type, projectId, ref, runId, actor, cause, causeRunId, decision, createdAt, data } = event;
  const about = { title: data.item?.title ?? null, changes: data.changes ?? null };
  return { id, type, projectId, ref, runId, actor, cause, causeRunId, ...about, decision, createdAt };
}
