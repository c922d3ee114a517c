import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { invalid, ListQuery, OK, OkDto, Operation, pageOfList } from '#platform/http';
import { Requires } from '../access.guard.js';
import { assertRole, CurrentCaller, type Caller } from '../caller.js';
import { Idempotent } from '../idempotency/idempotent.js';
import { KeyCreateDto, KeyListDto, MintedKeyDto, RevocationQuery, toKeyDto } from './key.dto.js';
import { Keys } from './keys.js';
import { Revocations } from './revocations.js';

@Controller('v1/keys')
export class KeysController {
  constructor(
    private readonly keys: Keys,
    private readonly revocations: Revocations,
  ) {}

  @Get()
  @Operation('List keys, revoked ones included', KeyListDto)
  async listKeys(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<KeyListDto> {
    const { rows, nextCursor } = pageOfList(await this.keys.list(orgId), query);
    return { keys: rows.map(toKeyDto), nextCursor };
  }

  @Post()
  @Requires('self')
  @Idempotent()
  @Operation('Make a key', MintedKeyDto, { status: 201, description: "Only an admin makes the organization's keys." })
  createKey(@CurrentCaller() caller: Caller, @Body() dto: KeyCreateDto): Promise<MintedKeyDto> {
    const { scope, readOnly } = dto;
    if (readOnly && scope !== 'user') throw invalid([{ path: ['readOnly'], message: 'is for user keys only' }]);
    const agentProfile = dto.agentProfile?.trim();
    if (!agentProfile === (scope === 'agent'))
      throw invalid([{ path: ['agentProfile'], message: 'is required for an agent key, and for no other' }]);
    const expiresAt = dto.expiresAt ? new Date(dto.expiresAt) : undefined;
    if (expiresAt && !(expiresAt > new Date()))
      throw invalid([{ path: ['expiresAt'], message: 'must be in the future' }]);

    const mayBeOwn = !!caller.personId && scope === 'user';
    if (dto.owner === 'person' && !mayBeOwn)
      throw invalid([{ path: ['owner'], message: 'can be "person" only when a person makes a user key' }]);
    const personId = mayBeOwn && dto.owner !== 'organization' ? caller.personId : null;
    if (!personId) assertRole(caller, 'admin');
    return this.keys.mintFor(caller, {
      scope,
      readOnly,
      name: dto.name ?? undefined,
      agentProfile,
      expiresAt,
      personId,
    });
  }

  @Delete(':id')
  @Requires('self')
  @Operation('Revoke a key', OkDto, {
    description: 'Its sessions end with it. Only an admin revokes a key that is not their own.',
  })
  async revokeKey(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: RevocationQuery,
  ): Promise<OkDto> {
    await this.revocations.revoke(caller, id, query);
    return OK;
  }
}
