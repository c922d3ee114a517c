import { TOKEN_PROVIDERS } from '#descriptions';
import { Field, nullable, OkDto, optional, PageDto } from '#platform/http';

export class TokenOwnerQuery {
  @Field.string("This project's own token, instead of the organization's.", { ...optional, minLength: 1 })
  projectId?: string;
}

export class TokenSaveDto extends TokenOwnerQuery {
  @Field.string('Stored encrypted and never returned.') token!: string;
  @Field.string(
    "The tracker's API, such as `https://HOST/api/v3`. Left out, the stored address stays. A self-hosted source needs one.",
    optional,
  )
  apiUrl?: string;
}

export class TokenSavedDto extends OkDto {
  @Field.string("Whose token it is. Null for an App's.", nullable) accountLogin!: string | null;
  @Field.strings('Empty when the tracker does not say, as for a fine-grained token.') scopes!: string[];
}

export class IntegrationDto {
  @Field.oneOf('Its tracker.', TOKEN_PROVIDERS) provider!: string;
  @Field.string("The project whose own token it is. Null for the organization's.", nullable) projectId!: string | null;
  @Field.string('The only address that it is sent to, when not the usual one.', nullable) apiUrl!: string | null;
  @Field.integer("Grows with each save. A project's own token has the project's version.") version!: number;
  @Field.string('How the token starts, to recognise it by.') tokenPrefix!: string;
  @Field.string('Whose it is. Null for one that was saved with its project, unverified.', nullable)
  accountLogin!: string | null;
  @Field.strings('What the tracker said that it may do.') scopes!: string[];
  @Field.time('When a token was first saved here.', nullable) createdAt!: Date | null;
  @Field.time('When it was last replaced.', nullable) updatedAt!: Date | null;
  @Field.time('When the tracker was last asked whose it is.', nullable) lastVerifiedAt!: Date | null;
  @Field.string('Why a project that uses it cannot be polled.', nullable) lastError!: string | null;
  @Field.strings('The projects that use it.') usedBy!: string[];
}

export class IntegrationListDto extends PageDto {
  @Field.objects("The organization's, then the projects' own.", IntegrationDto) integrations!: IntegrationDto[];
}

export class RepositoryDto {
  @Field.string('`owner/repo`.') slug!: string;
  @Field.boolean('Whether it is private.') private!: boolean;
}

export class RepositoryListDto {
  @Field.objects('By name.', RepositoryDto) repositories!: RepositoryDto[];
}

export class RepositoryQuery {
  @Field.string('`owner/repo`.', { maxLength: 201, pattern: /^(?!\.+\/)[\w.-]+\/(?!\.+$)[\w.-]+$/ }) repo!: string;
}

export class LabelListDto {
  @Field.strings('Their names, in order.') labels!: string[];
}
