import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { ListQuery, Operation, pageOfList } from '#platform/http';
import { Requires } from '../access.guard.js';
import { CurrentCaller, type Caller } from '../caller.js';
import { Idempotent } from '../idempotency/idempotent.js';
import { toKeyDto } from '../keys/key.dto.js';
import { Keys } from '../keys/keys.js';
import { MeDto, NewOrganizationDto, OrganizationCreateDto, OrganizationListDto } from './organization.dto.js';
import { Organizations } from './organizations.js';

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
