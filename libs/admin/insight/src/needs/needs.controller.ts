import { Controller, Get, Query } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { CurrentCaller, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { providersOf } from '#platform/queue';
import { NeedSource, type Need } from './need-source.js';
import { DEFAULT_NEEDS_LIMIT, NEED_KINDS, NeedListDto, NeedQuery } from './need.dto.js';

const oldestFirst = (a: Need, b: Need) => Number(a.since) - Number(b.since) || a.id.localeCompare(b.id);

@Controller('v1/needs')
export class NeedsController {
  constructor(private readonly discovery: DiscoveryService) {}

  @Get()
  @Operation('List all that waits for a person', NeedListDto, {
    description: 'The limit applies to each kind, so that a flood of one kind hides no other.',
  })
  async listNeeds(@CurrentCaller() { orgId }: Caller, @Query() query: NeedQuery): Promise<NeedListDto> {
    const { limit = DEFAULT_NEEDS_LIMIT } = query;
    const found = [];
    for (const source of providersOf(this.discovery, NeedSource)) found.push(...(await source.find(orgId, limit)));
    const counts = found
      .map(({ kind, needs, total = needs.length }) => ({ kind, total }))
      .filter(({ total }) => total > 0)
      .sort((a, b) => NEED_KINDS.indexOf(a.kind) - NEED_KINDS.indexOf(b.kind));
    const needs = found.flatMap(({ kind, needs }) =>
      needs
        .sort(oldestFirst)
        .slice(0, limit)
        .map((need) => ({ kind, ...need })),
    );
    return { needs: needs.sort(oldestFirst), total: counts.reduce((sum, { total }) => sum + total, 0), counts };
  }
}
