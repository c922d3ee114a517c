import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { invalid, ListQuery, OK, OkDto, Operation, pageOfList } from '#platform/http';
import { CurrentCaller, type Caller } from '../caller.js';
import { Idempotent } from '../idempotency/idempotent.js';
import { KeyCreateDto, KeyListDto, MintedKeyDto, toKeyDto } from './key.dto.js';
import { Keys } from './keys.js';

@Controller('v1/keys')
export class KeysController {
  constructor(private readonly keys: Keys) {}

  @Get()
  @Operation('List keys, revoked ones included', KeyListDto)
  async listKeys(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<KeyListDto> {
    const { rows, nextCursor } = pageOfList(await this.keys.list(orgId), query);
    return { keys: rows.map(toKeyDto), nextCursor };
  }

  @Post()
  @Idempotent()
  @Operation('Make a key', MintedKeyDto, { status: 201 })
  createKey(@CurrentCaller() { orgId }: Caller, @Body() dto: KeyCreateDto): Promise<MintedKeyDto> {
    if (dto.readOnly && dto.scope !== 'user') throw invalid([{ path: ['readOnly'], message: 'is for user keys only' }]);
    const agentProfile = dto.agentProfile?.trim();
    if (!agentProfile === (dto.scope === 'agent'))
      throw invalid([{ path: ['agentProfile'], message: 'is required for an agent key, and for no other' }]);
    const expiresAt = dto.expiresAt ? new Date(dto.expiresAt) : undefined;
    if (expiresAt && !(expiresAt > new Date()))
      throw invalid([{ path: ['expiresAt'], message: 'must be in the future' }]);
    return this.keys.mint(orgId, { ...dto, name: dto.name ?? undefined, agentProfile, expiresAt });
  }

  @Delete(':id')
  @Operation('Revoke a key', OkDto)
  async revokeKey(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.keys.revoke(orgId, id);
    return OK;
  }
}
