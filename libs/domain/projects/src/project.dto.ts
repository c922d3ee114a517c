import { Field, PageDto } from '#platform/http';
import { OWNERS, type Owner } from './project.entity.js';

export class QuotaDto {
  @Field.integer('Requests left.')
  remaining!: number;

  @Field.integer('Requests in a full window.')
  limit!: number;

  @Field.time('When it fills again.')
  resetsAt!: string;
}

export class MissingPermissionDto {
  @Field.string("As the tracker's settings name it, such as `Actions: read`.")
  permission!: string;

  @Field.string('What does not work without it.')
  consequence!: string;

  @Field.boolean("One of the project's routes misses triggers without it.")
  blocksRoutes!: boolean;
}

export class RenameDto {
  @Field.string("The name in the project's filters, or else the one before the present name.")
  from!: string;

  @Field.string('The present name.')
  to!: string;

  @Field.string('What happened, and whether anything is left to do.')
  note!: string;
}

export class ProjectDto {
  @Field.string('The name that routes know it by.')
  id!: string;

  @Field.integer('Grows with each edit.')
  version!: number;

  @Field.string('Its tracker.')
  provider!: string;

  @Field.schema('What is watched.', 'ProjectFilters')
  filters!: object;

  @Field.string('The same in a few words, such as `acme/shop`.')
  watches!: string;

  @Field.boolean('False for a source that has no tracker to ask.')
  isPolled!: boolean;

  @Field.object('Set when its repository or team has been renamed or transferred.', RenameDto, { nullable: true })
  rename!: RenameDto | null;

  @Field.string("The tracker's API, when not the usual one.", { nullable: true })
  apiUrl!: string | null;

  @Field.number('The time between polls.')
  pollSeconds!: number;

  @Field.oneOf(
    'How it signs in: `organization` with the shared token, `unreadable` when this server has the wrong secret key.',
    ['token', 'app', 'organization', 'none', 'unreadable'],
  )
  credential!: string;

  @Field.string('Where the tracker should send webhooks.')
  webhookUrl!: string;

  @Field.boolean('Webhooks are refused without one.')
  hasWebhookSecret!: boolean;

  @Field.oneOf('What the config file owns is read-only here.', OWNERS)
  managedBy!: Owner;

  @Field.time("The tracker's clock at the first poll. Older items are backlog.", { nullable: true })
  watchedSince!: Date | null;

  @Field.time('When the latest poll that succeeded began. Whatever changed before then has been read.', {
    nullable: true,
  })
  lastPolledAt!: Date | null;

  @Field.string('Why the latest poll failed. Null when it succeeded.', { nullable: true })
  lastError!: string | null;

  @Field.objects('What its credential lacks, although it can be polled.', MissingPermissionDto)
  missingPermissions!: MissingPermissionDto[];

  @Field.object("The credential's rate limit, as of the last poll.", QuotaDto, { nullable: true })
  quota!: QuotaDto | null;

  @Field.integer('How many open items are stored.')
  openItems!: number;
}

export class ProjectListDto extends PageDto {
  @Field.objects('By id.', ProjectDto)
  projects!: ProjectDto[];
}

export class OneProjectDto {
  @Field.string("The project's id.")
  id!: string;

  @Field.object('The project.', ProjectDto)
  project!: ProjectDto;
}
