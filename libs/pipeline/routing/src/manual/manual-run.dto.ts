import { Field, optional } from '#platform/http';
import { ACCOUNT_SOURCES, LONGEST_TIMEOUT_SECONDS, TRIGGER_TYPES, type TriggerType } from '#rules';
import { ChangesDto, DecisionDto } from '../event.dto.js';

const name = { minLength: 1, maxLength: 200 };

export class PostedEventDto {
  @Field.oneOf('Routes with this trigger see it.', TRIGGER_TYPES) type!: TriggerType;
  @Field.string('Routes of this project see it.', { ...name, maxLength: 100 }) projectId!: string;
  @Field.string('The item, such as `acme/shop#12`. Outcomes are written only to one of the project.', name)
  ref!: string;
  @Field.string("The project's own by default.", optional) provider?: string;
  @Field.string('A `per-change` route fires once for each value.', { ...optional, maxLength: 500 }) revision?: string;
  @Field.string('Its title.', optional) title?: string;
  @Field.string('Its description.', optional) body?: string;
  @Field.string('Its page.', optional) url?: string;
  @Field.string('Its state.', optional) state?: string;
  @Field.boolean('By default, whether `state` is `closed`.', optional) isClosed?: boolean;
  @Field.strings('Its labels.', optional) labels?: string[];
  @Field.strings('Its assignees.', optional) assignees?: string[];
  @Field.integer("A pull request's number.", optional) prNumber?: number;
  @Field.strings('Its pending reviewers.', optional) requestedReviewers?: string[];
  @Field.boolean('Whether it is a draft.', optional) isDraft?: boolean;
  @Field.string('Its base branch.', optional) baseBranch?: string;
  @Field.string("A pull request's own branch.", { ...optional, maxLength: 255 }) headBranch?: string;
  @Field.string('Who opened it.', { ...optional, maxLength: 200 }) author?: string;
  @Field.string('`owner/repo`. Taken from a ref such as `acme/shop#12` by default.', optional) repository?: string;
  @Field.time(
    'When the item was made. Without `changes`, one newer than the watch counts all it carries as added.',
    optional,
  )
  createdAt?: string;
  @Field.object('Without them, transition clauses do not match.', ChangesDto, optional) changes?: ChangesDto;
}

/** Each source whose items are in a workspace has a field of its own for it. */
export const WORKSPACE_FIELDS = ACCOUNT_SOURCES.flatMap(({ account }) =>
  account.kind === 'member' ? account.host : [],
);
for (const { name, label } of WORKSPACE_FIELDS) Field.string(`Its ${label}.`, optional)(PostedEventDto.prototype, name);

/** Either `event`, or `agentProfile` with `prompt`. */
export class RunCreateDto {
  @Field.object('An event to route and deduplicate like any other.', PostedEventDto, optional) event?: PostedEventDto;
  @Field.string('The agent for a one-off prompt.', { ...optional, ...name }) agentProfile?: string;
  @Field.string('Sent as written.', {
    ...optional,
    maxLength: 20_000,
    pattern: /\S/,
    patternProblem: 'must not be blank',
  })
  prompt?: string;
  @Field.string("The prompt's first line by default.", { ...optional, ...name }) title?: string;
  @Field.string('Run it on this runner only.', optional) runnerId?: string;
  @Field.number('1800 by default.', { ...optional, minimum: 1, maximum: LONGEST_TIMEOUT_SECONDS })
  timeoutSeconds?: number;
  @Field.schema('For a one-off prompt: its checks, contract and lane.', 'Terms', optional) execution?: object;
}

export class QueuedDto {
  @Field.string("The request's id, or the event's when it made no request.") queued!: string;
  @Field.string('Follow it at `GET /v1/queue/{id}`.', { nullable: true }) requestId!: string | null;
  @Field.object('What routing made of a posted event.', DecisionDto, optional) decision?: DecisionDto;
}
