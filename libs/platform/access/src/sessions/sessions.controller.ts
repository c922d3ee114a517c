import { Controller, Delete, Get, Param, Query } from '@nestjs/common';
import { Field, ListQuery, nullable, OK, OkDto, Operation, PageDto, pageOfList, QueryField } from '#platform/http';
import { Requires } from '../access.guard.js';
import { CurrentCaller, type Caller } from '../caller.js';
import type { ApiKey, KeyKind } from '../keys/api-key.entity.js';
import { Sessions } from './sessions.js';

export class SessionQuery extends ListQuery {
  @QueryField.boolean("Everyone's, for an admin. Otherwise only your own.") all?: boolean;
}

export class SessionDto {
  @Field.string('Its id.') id!: string;
  @Field.oneOf('What is signed in.', ['browser', 'terminal']) kind!: KeyKind;
  @Field.string('The person or key that it signed in as.') name!: string;
  @Field.string("Null for a key's session.", nullable) personId!: string | null;
  @Field.string('The browser or machine, as it called itself.', nullable) client!: string | null;
  @Field.string('Where it signed in from.', nullable) address!: string | null;
  @Field.boolean('Whether it made this request.') isCurrent!: boolean;
  @Field.time('When it signed in.') createdAt!: Date;
  @Field.time('When it was last used, to the minute.', nullable) lastUsedAt!: Date | null;
  @Field.time('When it runs out.', nullable) expiresAt!: Date | null;
}

export class SessionListDto extends PageDto {
  @Field.objects('Newest first.', SessionDto) sessions!: SessionDto[];
}

function toSessionDto(session: ApiKey, { keyId }: Caller): SessionDto {
  const { id, kind, name, personId, client, address, createdAt, lastUsedAt, expiresAt } = session;
  return { id, kind, name, personId, client, address, isCurrent: id === keyId, createdAt, lastUsedAt, expiresAt };
}

@Controller('v1/sessions')
export class SessionsController {
  constructor(private readonly sessions: Sessions) {}

  @Get()
  @Operation('List the browsers and terminals that are signed in', SessionListDto)
  async listSessions(@CurrentCaller() caller: Caller, @Query() query: SessionQuery): Promise<SessionListDto> {
    const { rows, nextCursor } = pageOfList(await this.sessions.list(caller, !!query.all), query);
    return { sessions: rows.map((session) => toSessionDto(session, caller)), nextCursor };
  }

  @Delete(':id')
  @Requires('self')
  @Operation('End a session', OkDto, { description: "Only an admin ends someone else's." })
  async endSession(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.sessions.end(caller, id);
    return OK;
  }
}
