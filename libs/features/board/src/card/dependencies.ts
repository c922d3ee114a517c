import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { conflict } from '#platform/http';
import { cardRef } from '#rules';
import { noSuchCard } from './card-streams.js';
import type { CardRow } from './card-table.js';

export type Relative = Pick<CardRow, 'number' | 'title' | 'column' | 'archived'>;

export const describeBlock = (parents: number[]) => `blocked by ${parents.map(cardRef).join(', ')}`;

/** Finds which cards wait for which. Links change, and cards enter or leave done, only under the board's lock. */
@Injectable()
export class Dependencies {
  constructor(private readonly db: Database) {}

  async withNumbers(orgId: string, numbers: readonly number[]): Promise<Relative[]> {
    if (!numbers.length) return [];
    return this.db.sql`
      SELECT number, title, "column", archived FROM cards WHERE org_id = ${orgId} AND number = ANY(${numbers}) ORDER BY number`;
  }

  childrenOf(orgId: string, number: number): Promise<Relative[]> {
    return this.db.sql`
      SELECT number, title, "column", archived FROM cards WHERE org_id = ${orgId} AND parents @> ${[number]} ORDER BY number`;
  }

  /** Those of the parents that are not done. */
  async blockersOf({ orgId, parents }: Pick<CardRow, 'orgId' | 'parents'>): Promise<number[]> {
    return (await this.withNumbers(orgId, parents)).flatMap(({ number, column }) => (column === 'done' ? [] : number));
  }

  async assertExist(orgId: string, numbers: readonly number[]): Promise<void> {
    const found = await this.withNumbers(orgId, numbers);
    const missing = numbers.find((wanted) => !found.some(({ number }) => number === wanted));
    if (missing) throw noSuchCard(missing);
  }

  async assertNoCycle(orgId: string, child: number, parents: readonly number[]): Promise<void> {
    const ancestors = await this.db.sql<Pick<CardRow, 'number' | 'parents'>>`
      WITH RECURSIVE up AS (
        SELECT number, parents FROM cards WHERE org_id = ${orgId} AND number = ANY(${parents})
        UNION SELECT c.number, c.parents FROM up JOIN cards c ON c.org_id = ${orgId} AND c.number = ANY(up.parents))
      SELECT * FROM up`;
    const parentsOf = new Map(ancestors.map((row) => [row.number, row.parents]));
    // Breadth first, so the cycle that is named is a shortest one. A Map's iterator visits what is added meanwhile.
    const reachedFrom = new Map(parents.map((parent) => [parent, child]));
    for (const [number] of reachedFrom) {
      for (const next of parentsOf.get(number) ?? []) if (!reachedFrom.has(next)) reachedFrom.set(next, number);
    }
    if (!reachedFrom.has(child)) return;
    const cycle = [child];
    do cycle.unshift(reachedFrom.get(cycle[0]!)!);
    while (cycle[0] !== child);
    throw conflict(
      'dependency_cycle',
      `That would make a cycle, each waiting for the next: ${cycle.map(cardRef).join(' → ')}.`,
    );
  }
}
