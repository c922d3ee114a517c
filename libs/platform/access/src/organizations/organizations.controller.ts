import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { Field, ListQuery, Operation, PageDto, pageOfList } from '#platform/http';
import { Requires } from '../access.guard.js';
import { CurrentCaller, type Caller } from '../caller.js';
import { Idempotent } from '../idempotency/idempotent.js';
import { KeyDto, MintedKeyDto, toKeyDto } from '../keys/key.dto.js';
import { Keys } from '../keys/keys.js';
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

  @Field.object('The key that made this request.', KeyDto)
  key!: KeyDto;
}

@Controller('v1')
export class OrganizationsController {
  constructor(
    private readonly organizations: Organizations,
    private readonly keys: Keys,
  ) {}

  @Get('me')
  @Operation('Say whose key this is', MeDto)
  async getMe(@CurrentCaller() { orgId, keyId }: Caller): Promise<MeDto> {
    return { org: await this.organizations.get(orgId), key: toKeyDto(await this.keys.get(keyId)) };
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
