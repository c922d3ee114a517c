import { Field, optional, ProblemDto } from '#platform/http';

export const KINDS = ['project', 'route', 'budgets', 'workflow'] as const;
export type Kind = (typeof KINDS)[number];

export class ApplyDto {
  @Field.schemas('A secret that is left out keeps its stored value.', 'ProjectInput', optional) projects?: unknown[];
  @Field.schemas('One without an id gets one from its name.', 'RouteInput', optional) routes?: unknown[];
  @Field.schemas('One without an id gets one from its name.', 'WorkflowInput', optional) workflows?: unknown[];
  @Field.schema('They replace the stored ones whole.', 'BudgetsInput', optional) budgets?: object;
  @Field.boolean('In each section given, remove what was made through the API and is not listed.', optional)
  prune?: boolean;
  @Field.boolean('Answer, or refuse, as without it, but write nothing.', optional) dryRun?: boolean;
}

export class AppliedEntryDto {
  @Field.oneOf('What it is.', KINDS) kind!: Kind;
  @Field.string('Its id.') id!: string;
  @Field.string("A route's or a workflow's name.", optional) name?: string;
}

export class FieldChangeDto {
  @Field.string('The field, such as `match.labels.any`.') path!: string;
  @Field.string('The old value as JSON, or `[secret]`. Null when it had none.', { nullable: true }) before!:
    string | null;
  @Field.string('The new value, likewise.', { nullable: true }) after!: string | null;
}

export class ChangedEntryDto extends AppliedEntryDto {
  @Field.objects('Each field that differs.', FieldChangeDto) fields!: FieldChangeDto[];
}

export class AppliedDto {
  @Field.boolean('True when nothing was written.') dryRun!: boolean;
  @Field.objects('What did not exist.', AppliedEntryDto) added!: AppliedEntryDto[];
  @Field.objects('What was replaced.', ChangedEntryDto) changed!: ChangedEntryDto[];
  @Field.objects('What `prune` removed.', AppliedEntryDto) removed!: AppliedEntryDto[];
  @Field.objects('What was listed, and is so already.', AppliedEntryDto) unchanged!: AppliedEntryDto[];
  @Field.objects('What looks like a mistake, but stops nothing.', ProblemDto) warnings!: ProblemDto[];
}
