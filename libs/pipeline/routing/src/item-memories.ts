import { Injectable } from '@nestjs/common';
import { Items, type Project, type RoutableEvent } from '#domain/projects';
import { Requests, type WorkRequest } from '#pipeline/agent-lock';
import type { Claim, Drop, RoutingMemory } from '#rules';
import { Claims } from './claims.js';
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
    private readonly items: Items,
    private readonly claims: Claims,
    private readonly requests: Requests,
  ) {}

  async lock(itemIds: number[]): Promise<Map<number | null, ItemState>> {
    const locked = await this.items.lockRoutingState(itemIds);
    const states = new Map<number | null, ItemState>(
      locked.map(({ id, ...item }) => [id, { ...item, claims: [], open: [] }]),
    );
    for (const { itemId, ...claim } of await this.claims.on(itemIds)) states.get(itemId)?.claims.push(claim);
    for (const request of await this.requests.openFor<RouteWork>(itemIds))
      states.get(request.itemId)?.open.push(request);
    return states;
  }
}
