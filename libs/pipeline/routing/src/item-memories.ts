import { Injectable } from '@nestjs/common';
import { Items, type Project, type RoutableEvent } from '#domain/projects';
import { IS_STILL_OPEN, type WorkRequest } from '#pipeline/agent-lock';
import { Database, sql } from '#platform/database';
import type { Claim, Drop, RoutingMemory } from '#rules';
import { claimsOn } from './claims.js';
import type { RouteWork } from './route-work.js';
import { isHeldAsUntrusted } from './trust-check.js';

export interface ItemState {
  key: string;
  shadowed: string[];
  drops: Drop[];
  claims: Claim[];
  open: WorkRequest<RouteWork>[];
}

/** Stored with each decision, so that it can be made again. */
export interface MemoryRecord extends RoutingMemory {
  routesVersion: number;
}

export function memoryOf({ claims, shadowed, drops, open }: ItemState): RoutingMemory {
  return {
    claims,
    shadowed,
    drops: drops.length ? drops : undefined,
    waiting: open.map((request) => ({ routeId: request.routeId ?? '', quarantined: isHeldAsUntrusted(request) })),
  };
}

/** A per-change route has a claim for each run. Those of this revision and one other are kept, since they decide as all would. */
export function recordOf(memory: RoutingMemory, { revision }: RoutableEvent, { routesVersion }: Project): MemoryRecord {
  const firstOf = new Map(memory.claims.toReversed().map((claim) => [claim.routeId, claim]));
  const claims = memory.claims.filter((claim) => claim.revision === revision || firstOf.get(claim.routeId) === claim);
  return { ...memory, claims, routesVersion };
}

/** What routing remembers of items, gathered from where it is kept. */
@Injectable()
export class ItemMemories {
  constructor(
    private readonly db: Database,
    private readonly items: Items,
  ) {}

  async lock(itemIds: number[]): Promise<Map<number | null, ItemState>> {
    await this.items.lockRoutingState(itemIds);
    return this.ofLocked(itemIds);
  }

  /** The caller holds the items' locks. This locks their open requests. */
  async ofLocked(itemIds: number[]): Promise<Map<number | null, ItemState>> {
    const rows = await this.db.sql<Omit<ItemState, 'open'> & WorkRequest<RouteWork> & { ofItem: number }>`
      SELECT i.id AS of_item, i.key, i.shadowed, i.drops, ${claimsOn(sql`i.id`)} AS claims, q.*
      FROM items i LEFT JOIN LATERAL (SELECT * FROM requests WHERE item_id = i.id AND ${IS_STILL_OPEN} FOR NO KEY UPDATE) q ON true
      WHERE i.id = ANY(${itemIds})`;
    const states = new Map<number | null, ItemState>();
    for (const { ofItem, key, shadowed, drops, claims, ...request } of rows) {
      const state = states.get(ofItem) ?? { key, shadowed, drops, claims, open: [] };
      if (request.id) state.open.push(request);
      states.set(ofItem, state);
    }
    return states;
  }
}
