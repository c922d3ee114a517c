import { Field, PageDto } from '#platform/http';
import { KEY_SCOPES, type ApiKey, type KeyScope } from './api-key.entity.js';

export class KeyCreateDto {
  @Field.oneOf(
    'A runner key reaches `/v1/runner/*` only, an agent key `/v1/agent/*`, and a user key the rest.',
    KEY_SCOPES,
  )
  scope!: KeyScope;

  @Field.string('For an agent key: the agent as whose current run it acts.', {
    optional: true,
    notBlank: true,
    maxLength: 200,
  })
  agentProfile?: string;

  @Field.string('What it is for. The agent, or else the scope, by default.', {
    optional: true,
    minLength: 1,
    maxLength: 200,
  })
  name?: string;

  @Field.boolean('A user key that can change nothing.', { optional: true })
  readOnly?: boolean;

  @Field.time('When it is to stop working. Never by default.', { optional: true })
  expiresAt?: string;
}

class KeyIdentityDto {
  @Field.string('Its id.')
  id!: string;

  @Field.oneOf('What it reaches.', KEY_SCOPES)
  scope!: KeyScope;

  @Field.string('How the key starts, to recognise it by.')
  prefix!: string;
}

export class MintedKeyDto extends KeyIdentityDto {
  @Field.string('The key. It is stored hashed and never shown again.')
  key!: string;
}

export class KeyDto extends KeyIdentityDto {
  @Field.string('What it is for.')
  name!: string;

  @Field.string('Whose an agent key is.', { nullable: true })
  agentProfile!: string | null;

  @Field.boolean('Whether it can change nothing.')
  readOnly!: boolean;

  @Field.oneOf("One from the server's `environment` cannot be revoked here.", ['api', 'environment'])
  managedBy!: ApiKey['managedBy'];

  @Field.time('When it was made.')
  createdAt!: Date;

  @Field.time('When it was last used, to the minute.', { nullable: true })
  lastUsedAt!: Date | null;

  @Field.time('When it runs out, or did.', { nullable: true })
  expiresAt!: Date | null;

  @Field.time('When it was revoked.', { nullable: true })
  revokedAt!: Date | null;
}

export class KeyListDto extends PageDto {
  @Field.objects('Oldest first.', KeyDto)
  keys!: KeyDto[];
}

export function toKeyDto(key: ApiKey): KeyDto {
  const { id, name, scope, agentProfile, prefix, readOnly, managedBy, createdAt, lastUsedAt, expiresAt, revokedAt } =
    key;
  return { id, name, scope, agentProfile, prefix, readOnly, managedBy, createdAt, lastUsedAt, expiresAt, revokedAt };
}
