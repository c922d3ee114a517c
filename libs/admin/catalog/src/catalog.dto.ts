import { Field, ProblemDto } from '#platform/http';

export class PlaceholderDto {
  @Field.string('As it stands in the route, such as `<LABEL>`.') token!: string;
  @Field.string('A name for a form field.') label!: string;
  @Field.string('What to fill in.') hint!: string;
}

export class RouteTemplateDto {
  @Field.string('Such as `pr-review-cycle`.') id!: string;
  @Field.string('A name for people.') name!: string;
  @Field.string('What it does, in a line.') summary!: string;
  @Field.string('When it runs, and what it writes back.') description!: string;
  @Field.objects('What must be filled in before the route can be saved.', PlaceholderDto)
  placeholders!: PlaceholderDto[];
  @Field.schema('The route, with its tokens and no id.', 'RouteInput') route!: object;
}

export class DefaultGuardDto {
  @Field.string('How often a route fires for one item.') refire!: string;
  @Field.boolean('Whether it shows its progress with labels.') markers!: boolean;
}

export class RouteTemplateListDto {
  @Field.objects('Every template.', RouteTemplateDto) templates!: readonly RouteTemplateDto[];
  @Field.object('The guard of a route that gives none.', DefaultGuardDto) defaultGuard!: DefaultGuardDto;
}

export class FillTemplateDto {
  @Field.schema('By token, with or without its angle brackets.', 'TemplateValues') values!: object;
}

export class FilledTemplateDto {
  @Field.schema('The route, for `POST /v1/routes`.', 'RouteInput') route!: object;
  @Field.objects('The placeholders whose tokens remain.', PlaceholderDto) unanswered!: PlaceholderDto[];
  @Field.objects('Why saving it would be refused. Empty when it is ready.', ProblemDto) problems!: ProblemDto[];
}

export class PromptTemplateDto {
  @Field.string('Such as `triage`. A route names it in `execution.promptTemplate`.') id!: string;
  @Field.string('A name for people.') name!: string;
  @Field.string('What it has the agent do.') description!: string;
  @Field.string('Its text.') prompt!: string;
}

export class PromptTemplateListDto {
  @Field.objects('Every starter prompt.', PromptTemplateDto) templates!: readonly PromptTemplateDto[];
  @Field.strings('The names that a prompt may put in `{{ }}`.') variables!: readonly string[];
}

export class ReservedLabelsDto {
  @Field.strings('The markers, which only the guard writes.') labels!: readonly string[];
  @Field.object('The guard of a route that gives none.', DefaultGuardDto) defaultGuard!: DefaultGuardDto;
}
