import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { Field, ListQuery, Operation, PageDto, pageOfList } from '#platform/http';
import { ROLES, type Role } from '#wording';
import { Requires } from '../access.guard.js';
import { CurrentCaller, type Caller } from '../caller.js';
import { Idempotent } from '../idempotency/idempotent.js';
import { KeyDto, MintedKeyDto, toKeyDto } from '../keys/key.dto.js';
import { Keys } from '../keys/keys.js';
import { People } from '../people/people.js';
import { PersonDto, toPersonDto } from '../people/person.dto.js';
import { Organizations } from './organizations.js';

export class OrganizationCreateDto {
  @Field.string('A name for people.', { minLength: 1, maxLength: 200 })
  name!: string;
}

export class OrganizationDto {
  @Field.string('Its id.')
  id!: string;

  @Field.string('Its name.')
  name!: string;

  @Field.boolean('True for the first organization, which runs the server.')
  isOperator!: boolean;

  @Field.time('When it was made.')
  createdAt!: Date;
}

export class OrganizationListDto extends PageDto {
  @Field.objects('Oldest first.', OrganizationDto)
  organizations!: OrganizationDto[];
}

export class NewOrganizationDto {
  @Field.object('The organization.', OrganizationDto)
  org!: OrganizationDto;

  @Field.object('Its first admin key.', MintedKeyDto)
  userKey!: MintedKeyDto;

  @Field.object('Its first runner key.', MintedKeyDto)
  runnerKey!: MintedKeyDto;
}

export class MeDto {
  @Field.object("The key's organization.", OrganizationDto)
  org!: OrganizationDto;

  @Field.object('The key or session that made this request.', KeyDto)
  key!: KeyDto;

  @Field.object("Whose it is. Null for the organization's key.", PersonDto, { nullable: true })
  person!: PersonDto | null;

  @Field.oneOf('What it may do.', ROLES)
  role!: Role;
}

@Controller('v1')
export class OrganizationsController {
  constructor(
    private readonly organizations: Organizations,
    private readonly keys: Keys,
    private readonly people: People,
  ) {}

  @Get('me')
  @Operation('Say whose key this is', MeDto)
  async getMe(@CurrentCaller() { orgId, keyId, personId, role }: Caller): Promise<MeDto> {
    return {
      org: await this.organizations.get(orgId),
      key: toKeyDto(await this.keys.get(keyId)),
      person: personId ? toPersonDto(await this.people.get(orgId, personId)) : null,
      role,
    };
  }

  @Get('organizations')
  @Requires('operator')
  @Operation('List organizations (operator only)', OrganizationListDto)
  async listOrganizations(@Query() query: ListQuery): Promise<OrganizationListDto> {
    const { rows, nextCursor } = pageOfList(await this.organizations.list(), query);
    return { organizations: rows, nextCursor };
  }

  @Post('organizations')
  @Requires('operator')
  @Idempotent()
  @Operation('Make an organization with its first keys (operator only)', NewOrganizationDto, { status: 201 })
  createOrganization(@Body() { name }: OrganizationCreateDto): Promise<NewOrganizationDto> {
    return this.organizations.create(name);
  }
}
