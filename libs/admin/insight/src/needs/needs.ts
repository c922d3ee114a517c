import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { providersOf } from '#platform/queue';
import { NeedSource, type Need } from './need-source.js';
import { NEED_KINDS, type NeedKind } from './need.dto.js';

export type ListedNeed = Need & { kind: NeedKind };

const oldestFirst = (a: Need, b: Need) => Number(a.since) - Number(b.since) || a.id.localeCompare(b.id);

/** All that waits for a person, from every `NeedSource`. */
@Injectable()
export class Needs {
  constructor(private readonly discovery: DiscoveryService) {}

  /** `limit` applies to each kind. The counts include what it leaves out. */
  async list(orgId: string, limit: number) {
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
        .map((need): ListedNeed => ({ kind, ...need })),
    );
    return { needs: needs.sort(oldestFirst), total: counts.reduce((sum, { total }) => sum + total, 0), counts };
  }
}
