import { FieldChangeDto } from '#admin/apply';
import type { AuditData, LoggedEvent } from '#platform/events';
import { Field, PageDto, PageQuery } from '#platform/http';

const optional = { optional: true };
const nullable = { nullable: true };

export class AuditQuery extends PageQuery {
  @Field.string('Only what this key did.', optional) keyId?: string;
  @Field.string('Only calls of this endpoint, by its name in the SDK, such as `saveRoute`.', optional) action?: string;
  @Field.string('Only changes to this kind of thing, such as `route`.', optional) kind?: string;
  @Field.string('Only what was done to the thing with this id.', optional) subjectId?: string;
  @Field.time('Only entries from this time on.', optional) since?: string;
}

export class AuditDetailDto {
  @Field.string('A field of the request, or under `answer` of its answer.') path!: string;
  @Field.string('Its value as JSON, or `[not recorded]` for text that could be a secret.') value!: string;
}

export class AuditEntryDto {
  @Field.integer('Its place in the event log.') id!: number;
  @Field.time('When it happened.') createdAt!: Date;
  @Field.string("The key's name and id, or such as `config file`.") actor!: string;
  @Field.string('The key. Null when no request was behind it.', nullable) keyId!: string | null;
  @Field.string('Where the request came from.', nullable) address!: string | null;
  @Field.string('The endpoint, by its name in the SDK.', nullable) action!: string | null;
  @Field.string('What happened, such as `changed route triage` or `POST /v1/pause`.') summary!: string;
  @Field.string('What `changes` describes, such as `route`, `project`, `budgets`, `key` or `token`.', nullable)
  kind!: string | null;
  @Field.string('The id of what it was done to.', nullable) subjectId!: string | null;
  @Field.objects('Each field that changed.', FieldChangeDto) changes!: FieldChangeDto[];
  @Field.objects('For any other call: what it asked for.', AuditDetailDto) details!: AuditDetailDto[];
}

export class AuditListDto extends PageDto {
  @Field.objects('Newest first.', AuditEntryDto) entries!: AuditEntryDto[];
}

export function toAuditEntryDto({ id, createdAt, actor, decision, data }: LoggedEvent<AuditData>): AuditEntryDto {
  const {
    keyId = null,
    address = null,
    action = null,
    kind = null,
    subjectId = null,
    changes = [],
    details = [],
  } = data;
  const summary = decision?.detail ?? '';
  return { id, createdAt, actor, keyId, address, action, summary, kind, subjectId, changes, details };
}
