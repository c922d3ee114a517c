import { Field, optional } from '#platform/http';
import { LONGEST_TIMEOUT_SECONDS } from '#rules';

export class TaskCreateDto {
  @Field.string('The agent that is to do it.', { minLength: 1, maxLength: 200 }) agentProfile!: string;
  @Field.string('What is to be done.', { notBlank: true, maxLength: 20_000 }) task!: string;
  @Field.string("The task's first line by default.", { ...optional, notBlank: true, maxLength: 120 }) title?: string;
  @Field.integer('1800 by default.', { ...optional, minimum: 1, maximum: LONGEST_TIMEOUT_SECONDS })
  timeoutSeconds?: number;
  @Field.schema('Its checks, contract and lane.', 'Terms', optional) execution?: object;
  @Field.string('A repeat with the same one makes no second task, however late. Prefer the Idempotency-Key header.', {
    ...optional,
    pattern: /^[\w-]{1,100}$/,
    patternProblem: 'must be 1 to 100 letters, digits, _ and -',
  })
  idempotencyKey?: string;
}

export class TaskDto {
  @Field.string('Its bead, as `STORE#ID`.') ref!: string;
  @Field.string('The project that watches the store.') projectId!: string;
  @Field.string('Follow it at `GET /v1/queue/{id}`.') requestId!: string;
}

export class BeadDto {
  @Field.string('As `STORE#ID`.') ref!: string;
  @Field.string('Its project.') projectId!: string;
  @Field.string('Its title.') title!: string;
  @Field.string('`AGENT@RUN` when a run has claimed it.', { nullable: true }) assignee!: string | null;
}

export class BeadListDto {
  @Field.objects('Beads in progress, up to the newest 200.', BeadDto) claimed!: BeadDto[];
  @Field.objects('Open beads that were filed for stuck agents, up to the newest 200.', BeadDto) stuck!: BeadDto[];
}
