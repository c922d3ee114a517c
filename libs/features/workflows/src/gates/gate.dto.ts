import { Field, nullable, PageDto } from '#platform/http';
import type { Gate } from './gates.js';

const GATE_STATUSES = ['waiting', 'approved', 'rejected', 'lapsed', 'canceled'] as const;

export class GateDto {
  @Field.string('Its id. A gate that is reached again has a new one.') id!: string;
  @Field.oneOf('Where it stands.', GATE_STATUSES) status!: string;
  @Field.string('Its workflow.') workflowId!: string;
  @Field.string("That workflow's name.") workflowName!: string;
  @Field.string('The workflow run that it holds up.') workflowRunId!: string;
  @Field.string("That run's title.") title!: string;
  @Field.string("That run's item.", nullable) ref!: string | null;
  @Field.string("Its step's name.") step!: string;
  @Field.string('What is to be approved: its message, and the results before it. Markdown.') shown!: string;
  @Field.string('The SHA-256 of `shown`, in hex.') contentHash!: string;
  @Field.strings('The addresses of the people who may answer. Empty if it names none.') approvers!: string[];
  @Field.boolean('Whether whoever asked for the work may not answer.') excludesRequester!: boolean;
  @Field.string('Who answered.', nullable) by!: string | null;
  @Field.string('Their note.', nullable) note!: string | null;
  @Field.time('When it began to wait.') openedAt!: Date;
  @Field.time('When it was answered or canceled.', nullable) closedAt!: Date | null;
}

export class GateListDto extends PageDto {
  @Field.objects('Those of the newest workflow runs first.', GateDto) gates!: GateDto[];
}

export class OneGateDto {
  @Field.object('The gate.', GateDto) gate!: GateDto;
  @Field.string("Why the gate's rules do not let you answer it. Null if they do.", nullable) obstacle!: string | null;
}

export class GateReplyDto {
  @Field.string('Signed with the answer, and there for later steps.', { optional: true, maxLength: 10_000 })
  note?: string;

  @Field.string('Of what you were shown. If the gate shows anything else, the answer is 409.', {
    optional: true,
    pattern: /^[0-9a-f]{64}$/,
    patternProblem: 'must be a SHA-256 of 64 hex digits',
  })
  contentHash?: string;
}

export class SignedAnswerDto {
  @Field.integer('Its event.') eventId!: number;
  @Field.string('Its organization.') orgId!: string;
  @Field.string('Its gate.') gateId!: string;
  @Field.string('`gate.approved` or `gate.rejected`.') type!: string;
  @Field.string('Who answered.') by!: string;
  @Field.time('When.') at!: string;
  @Field.string('Their note.', nullable) note!: string | null;
  @Field.string("The log's sentence on it.") detail!: string;
  @Field.string('The SHA-256 of what they were shown.') contentHash!: string;
  @Field.string('The signature of the answer before it.', nullable) previous!: string | null;
  @Field.string('Ed25519, in base64url.') signature!: string;
  @Field.string('What the log now says that they were shown.', nullable) shown!: string | null;
}

export class SignedAnswerListDto extends PageDto {
  @Field.string("The server's Ed25519 key, in base64url.") publicKey!: string;
  @Field.objects('Oldest first.', SignedAnswerDto) answers!: SignedAnswerDto[];
}

export function toGateDto({ run, attempt }: Gate): GateDto {
  const { step, status, by = null, note = null, startedAt, endedAt = null } = attempt;
  const { gateId: id, shown, contentHash, approvers = [], excluded } = attempt.gate;
  return {
    id,
    status,
    workflowId: run.workflowId,
    workflowName: run.name,
    workflowRunId: run.id,
    title: run.title,
    ref: run.trigger.ref ?? null,
    step,
    shown,
    contentHash,
    approvers,
    excludesRequester: !!excluded,
    by,
    note,
    openedAt: startedAt,
    closedAt: endedAt,
  };
}
