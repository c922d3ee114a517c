import { Field, nullable, optional, PageDto, QueryField } from '#platform/http';
import { LONGEST_EMAIL, LONGEST_NAME, type Account } from '#rules';
import { ROLES, type Role } from '#wording';
import type { Person } from './person.entity.js';

const ROLE = 'A viewer reads. A member also acts on work. An admin also configures.';
const ACCOUNTS = 'Who they are on the trackers. A gate that excludes whoever asked goes by these.';

export class PersonCreateDto {
  @Field.string('Their approvals and comments carry it. It is unique.', { maxLength: LONGEST_NAME }) name!: string;
  @Field.string('Gates and OpenID Connect know them by it. No mail is sent.', { maxLength: LONGEST_EMAIL })
  email!: string;
  @Field.oneOf(ROLE, ROLES) role!: Role;
  @Field.schemas(ACCOUNTS, 'PersonAccount', optional) accounts?: Account[];
}

export class PersonEditDto {
  @Field.string('What they did before keeps the earlier name.', { optional: true, maxLength: LONGEST_NAME })
  name?: string;
  @Field.string('Their address.', { optional: true, maxLength: LONGEST_EMAIL }) email?: string;
  @Field.oneOf(ROLE, ROLES, optional) role?: Role;
  @Field.schemas('Replaces all of their accounts.', 'PersonAccount', optional) accounts?: Account[];
}

export class PersonEditQuery {
  @QueryField.integer('Refuses the edit with 409 unless the person still has this version.', { minimum: 1 })
  version?: number;
  @QueryField.boolean('Goes on although this demotes the last admin.') force?: boolean;
}

export class PersonDto {
  @Field.string('Their id.') id!: string;
  @Field.string('Their name.') name!: string;
  @Field.string('Their address, in lower case.') email!: string;
  @Field.oneOf(ROLE, ROLES) role!: Role;
  @Field.schemas(ACCOUNTS, 'PersonAccount') accounts!: Account[];
  @Field.integer('Counts the edits.') version!: number;
  @Field.time('When they were added.') createdAt!: Date;
  @Field.time('When they last signed in. Null while they are only invited.', nullable) signedInAt!: Date | null;
}

export class OnePersonDto {
  @Field.object('The person.', PersonDto) person!: PersonDto;
}

export class InvitationDto extends OnePersonDto {
  @Field.string('Signs one browser in as this person. It works once.') url!: string;
  @Field.time('When the link stops working.') expiresAt!: Date;
}

export class PersonListDto extends PageDto {
  @Field.objects('Oldest first.', PersonDto) people!: PersonDto[];
}

export function toPersonDto({ id, name, email, role, accounts, version, createdAt, signedInAt }: Person): PersonDto {
  return { id, name, email, role, accounts, version, createdAt, signedInAt };
}
