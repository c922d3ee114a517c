import { FIELD_KINDS, PROVIDERS } from '#descriptions';
import { Field, nullable, optional } from '#platform/http';

export class FormChoiceDto {
  @Field.string('What is stored.') value!: string;
  @Field.string('What is shown.') label!: string;
}

export class FormFieldDto {
  @Field.string('Where its value goes in the project. A `repository` fills `owner` and `repo` under it.') path!: string;
  @Field.oneOf('The kind of input.', FIELD_KINDS) kind!: string;
  @Field.string('Its name.') label!: string;
  @Field.string('What to fill in.', optional) hint?: string;
  @Field.string('What an empty field means, or an example.', optional) placeholder?: string;
  @Field.objects('For a `choice`.', FormChoiceDto, optional) choices?: readonly FormChoiceDto[];
}

export class FormRowDto {
  @Field.objects('Side by side.', FormFieldDto) fields!: readonly FormFieldDto[];
}

export class SourceAppDto {
  @Field.string('What the source calls it.') name!: string;
  @Field.objects("The inputs for a project's `app`.", FormRowDto) form!: FormRowDto[];
}

export class SourceApiDto {
  @Field.string('Null for a self-hosted source, whose projects and tokens must give `apiUrl`.', nullable)
  defaultUrl!: string | null;
  @Field.string('What to give as `apiUrl`.') urlHint!: string;
  @Field.string('What kind of token it needs.') tokenAdvice!: string;
  @Field.object('Set when a project may sign in as an App.', SourceAppDto, nullable) app!: SourceAppDto | null;
}

export class AccountFieldDto {
  @Field.string("Its name on an agent, and in a route's `target.agentRef`.") name!: string;
  @Field.string('A name for people.') label!: string;
  @Field.string('The token that stands for it in a template.', optional) placeholder?: string;
}

export class SourceAccountDto {
  @Field.oneOf("A `login` is a name on one server. A `member` is a workspace's user, by id.", ['login', 'member'])
  kind!: string;
  @Field.object("The field for an account's id.", AccountFieldDto) id!: AccountFieldDto;
  @Field.object('The field for its server or workspace.', AccountFieldDto) host!: AccountFieldDto;
}

export class SourceDto {
  @Field.oneOf("Its projects' `provider`.", PROVIDERS) provider!: string;
  @Field.string('A name for people.') name!: string;
  @Field.strings('SVG paths, drawn as lines on a square of 24.') icon!: readonly string[];
  @Field.string('Whose actions may start an agent.') trusts!: string;
  @Field.strings('The triggers that it raises.') triggers!: readonly string[];
  @Field.strings('What an outcome can write to its items.') writes!: readonly string[];
  @Field.strings('Null when each project has states of its own.', nullable) states!: readonly string[] | null;
  @Field.boolean('Whether it is asked for changes.') isPolled!: boolean;
  @Field.boolean('Whether its projects have a webhook URL.') takesWebhooks!: boolean;
  @Field.boolean('Whether it has repositories and pull requests.') hostsCode!: boolean;
  @Field.objects("The inputs for a project's filters. Null when its one project is built in.", FormRowDto, nullable)
  form!: FormRowDto[] | null;
  @Field.strings("The filters that a project's `watches` shows.") summarisedFilters!: readonly string[];
  @Field.object('Null when it takes no token.', SourceApiDto, nullable) api!: SourceApiDto | null;
  @Field.object('Null when it has no accounts.', SourceAccountDto, nullable) account!: SourceAccountDto | null;
}

export class SourceListDto {
  @Field.objects('In the order that people are offered them.', SourceDto) sources!: SourceDto[];
}
