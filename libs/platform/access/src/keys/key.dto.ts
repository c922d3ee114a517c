import { Field, nullable, PageDto, QueryField } from '#platform/http';
import { KEY_KINDS, KEY_SCOPES, type ApiKey, type KeyKind, type KeyScope } from './api-key.entity.js';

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

  @Field.oneOf(
    "A person's user key is their own by default: it has their name and role, and ends with them.",
    ['person', 'organization'],
    { optional: true },
  )
  owner?: 'person' | 'organization';
}

export class RevocationQuery {
  @QueryField.boolean('Also revokes the keys that it made, and those that were made with them.') withKeys?: boolean;
  @QueryField.boolean('Goes on although this is the last admin.') force?: boolean;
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

  @Field.oneOf('A `browser` or a `terminal` is a session, which `/v1/sessions` lists.', KEY_KINDS)
  kind!: KeyKind;

  @Field.string("The person whose own it is. Null for the organization's.", nullable)
  personId!: string | null;

  @Field.string('The name of the person or key that made it. Null if the server did.', nullable)
  madeBy!: string | null;

  @Field.string('The key that it was made with.', nullable)
  madeByKeyId!: string | null;

  @Field.string('The person who made it.', nullable)
  madeByPersonId!: string | null;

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
  return {
    id: key.id,
    name: key.name,
    kind: key.kind,
    scope: key.scope,
    agentProfile: key.agentProfile,
    prefix: key.prefix,
    readOnly: key.readOnly,
    managedBy: key.managedBy,
    personId: key.personId,
    madeBy: key.madeBy,
    madeByKeyId: key.madeByKeyId,
    madeByPersonId: key.madeByPersonId,
    createdAt: key.createdAt,
    lastUsedAt: key.lastUsedAt,
    expiresAt: key.expiresAt,
    revokedAt: key.revokedAt,
  };
}
