import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { ListQuery, OK, OkDto, Operation, pageOfList } from '#platform/http';
import { AccessChanges } from '../access-changes.js';
import { CurrentCaller, type Caller } from '../caller.js';
import { Idempotent } from '../idempotency/idempotent.js';
import { RevocationQuery } from '../keys/key.dto.js';
import { INVITATION_DAYS, SignInCodes } from '../sign-in/sign-in-codes.js';
import { People } from './people.js';
import {
  InvitationDto,
  OnePersonDto,
  PersonCreateDto,
  PersonEditDto,
  PersonEditQuery,
  PersonListDto,
  toPersonDto,
} from './person.dto.js';
import type { Person } from './person.entity.js';

const LINK = `Parallax sends no mail, so pass the link on yourself. It works once, within ${INVITATION_DAYS} days.`;

@Controller('v1/people')
export class PeopleController {
  constructor(
    private readonly people: People,
    private readonly codes: SignInCodes,
    private readonly changes: AccessChanges,
  ) {}

  @Get()
  @Operation('List people', PersonListDto)
  async listPeople(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<PersonListDto> {
    const { rows, nextCursor } = pageOfList(await this.people.list(orgId), query);
    return { people: rows.map(toPersonDto), nextCursor };
  }

  @Post()
  @Idempotent()
  @Operation('Invite a person', InvitationDto, { status: 201, description: LINK })
  invitePerson(@CurrentCaller() caller: Caller, @Body() dto: PersonCreateDto): Promise<InvitationDto> {
    return this.changes.by(caller, async () => this.invite(caller, await this.people.add(caller.orgId, dto)));
  }

  @Get(':id')
  @Operation('Get a person', OnePersonDto)
  async getPerson(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OnePersonDto> {
    return { person: toPersonDto(await this.people.get(orgId, id)) };
  }

  @Patch(':id')
  @Operation("Change a person's name, address, role or accounts", OnePersonDto)
  async editPerson(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: PersonEditQuery,
    @Body() dto: PersonEditDto,
  ): Promise<OnePersonDto> {
    return { person: toPersonDto(await this.people.edit(caller, id, dto ?? {}, query)) };
  }

  @Post(':id/invitation')
  @Idempotent()
  @Operation('Make a new link for a person, in place of their earlier one', InvitationDto, {
    status: 201,
    description: LINK,
  })
  reinvitePerson(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<InvitationDto> {
    return this.changes.by(caller, async () => this.invite(caller, await this.people.get(caller.orgId, id)));
  }

  @Delete(':id')
  @Operation('Remove a person, with their sessions and their own keys', OkDto)
  async removePerson(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: RevocationQuery,
  ): Promise<OkDto> {
    await this.people.remove(caller, id, query);
    return OK;
  }

  private async invite(caller: Caller, person: Person): Promise<InvitationDto> {
    return { person: toPersonDto(person), ...(await this.codes.invitation(caller, person.id)) };
  }
}
