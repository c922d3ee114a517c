import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { Retention, sql, unionAll, type PruneScope, type Sql } from '#platform/database';
import { providersOf } from '#platform/queue';
import type { PrunableKind, PruneDto } from './archive.dto.js';

export type Prune = PruneDto & { orgId: string };

export const isFree = ({ id: pruneId }: Prune, id: Sql) =>
  sql`NOT EXISTS (SELECT FROM prune_holds h WHERE h.prune_id = ${pruneId} AND h.id = ${id})`;

function scopeOf(prune: Prune): PruneScope {
  return { ...prune, runsInUse: sql`SELECT id FROM in_use`, isFree: (id) => isFree(prune, id) };
}

/** Combines the rules that the features have declared with `retention`. */
@Injectable()
export class RetentionRules {
  constructor(private readonly discovery: DiscoveryService) {}

  /** Selects the ids that must outlast the prune: what a feature keeps, and all that this refers to, even indirectly. */
  of(prune: Prune): Sql {
    const all = (part: 'inUse' | 'keeps' | 'references') =>
      unionAll(this.declared.flatMap((feature) => feature[part]?.(scopeOf(prune)) ?? []));
    return sql`
      WITH RECURSIVE in_use (id) AS (${all('inUse')}),
      refers (source, target) AS MATERIALIZED (SELECT * FROM (${all('references')}) r (source, target) WHERE target IS NOT NULL),
      held (id) AS (SELECT id FROM in_use UNION ALL ${all('keeps')} UNION SELECT target FROM held JOIN refers ON source = held.id)
      SELECT id FROM held WHERE id IS NOT NULL`;
  }

  /** The kind's table, and the conditions under which its row `t` may go. */
  prunable(kind: PrunableKind, prune: Prune): { table: Sql; mayGo: Sql; isDetached: Sql } {
    const rule = this.declared.find(({ prunable }) => prunable?.[kind])?.prunable?.[kind];
    if (!rule) throw new Error(`No feature says when a ${kind} may be pruned.`);
    return { table: rule.table, mayGo: rule.mayGo(scopeOf(prune)), isDetached: rule.isDetached ?? sql`true` };
  }

  removalsWith(runs: { id: string; requestId: string }[]): Sql[] {
    return this.declared.flatMap(({ removeWithRuns }) => removeWithRuns?.(runs) ?? []);
  }

  private get declared(): Retention[] {
    return providersOf(this.discovery, Retention);
  }
}
