import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { Retention, sql, unionAll, type PruneScope, type Sql } from '#platform/database';
import { providersOf } from '#platform/queue';
import type { PrunableKind, PruneDto } from './archive.dto.js';

export type Prune = PruneDto & { orgId: string };

export const isFree = ({ id: pruneId }: Prune, id: Sql) =>
  sql`NOT EXISTS (SELECT FROM prune_holds h WHERE h.prune_id = ${pruneId} AND h.id = ${id})`;

/** Combines the rules that the features have declared with `retention`. */
@Injectable()
export class RetentionRules {
  constructor(private readonly discovery: DiscoveryService) {}

  /** Each query selects ids that must outlast the prune. */
  kept(prune: Prune): Sql[] {
    return [...this.queries('inUse', prune), ...this.queries('keeps', prune)];
  }

  /** Each query selects pairs of ids, of which the second stays if the first does. */
  references(prune: Prune): Sql[] {
    return this.queries('references', prune);
  }

  /** The kind's table, and the conditions under which its row `t` may go. */
  prunable(kind: PrunableKind, prune: Prune): { table: Sql; mayGo: Sql; isDetached: Sql } {
    const rule = this.declared.find(({ prunable }) => prunable?.[kind])?.prunable?.[kind];
    if (!rule) throw new Error(`No feature says when a ${kind} may be pruned.`);
    return { table: rule.table, mayGo: rule.mayGo(this.scopeOf(prune)), isDetached: rule.isDetached ?? sql`true` };
  }

  removalsWith(runs: { id: string; requestId: string }[]): Sql[] {
    return this.declared.flatMap(({ removeWithRuns }) => removeWithRuns?.(runs) ?? []);
  }

  private queries(part: 'inUse' | 'keeps' | 'references', prune: Prune): Sql[] {
    const scope = this.scopeOf(prune);
    return this.declared.flatMap((feature) => feature[part]?.(scope) ?? []);
  }

  private scopeOf(prune: Prune): PruneScope {
    const scope = { ...prune, runsInUse: sql``, isFree: (id: Sql) => isFree(prune, id) };
    const inUse = unionAll(this.declared.flatMap((feature) => feature.inUse?.(scope) ?? []));
    return { ...scope, runsInUse: sql`SELECT id FROM (${inUse}) in_use (id)` };
  }

  private get declared(): Retention[] {
    return providersOf(this.discovery, Retention);
  }
}
