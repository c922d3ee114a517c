import { Injectable } from '@nestjs/common';
import { Items, type StoredItem } from '#domain/projects';
import { Runs, type Run } from '#domain/runs';
import { Database } from '#platform/database';
import type { Effect, Write } from './effect.entity.js';
import { markerEdit, type TargetItem } from './perform.js';
import { Settlement } from './settlement.js';

export type CardWrite = Exclude<Write, { kind: 'marker' | 'custody' }>;

/** A port to the board. */
export abstract class CardWrites {
  /** Changes the card and its item, which is locked. Returns why it would not, if so. */
  abstract write(write: CardWrite, run: Run, item: StoredItem): Promise<string | null>;
}

/** Effects on the board's cards. The write and the record of it commit together, so they need no lease. */
@Injectable()
export class CardEffects {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly items: Items,
    private readonly settlement: Settlement,
    private readonly cards: CardWrites,
  ) {}

  apply({ id, runId }: Pick<Effect, 'id' | 'runId'>, { id: itemId, orgId }: TargetItem): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, runId);
      const item = await this.items.lock(itemId);
      const [effect] = await this.db.sql<Effect>`
        UPDATE effects SET attempts = attempts + 1, attempted_at = now() WHERE id = ${id} AND status = 'pending' RETURNING *`;
      if (!effect || effect.write.kind === 'custody') return;
      const write: CardWrite =
        effect.write.kind === 'marker' ? { kind: 'labels', ...markerEdit(effect.write.label, item) } : effect.write;
      await this.settlement.settle(effect, [], await this.cards.write(write, run, item));
    });
  }
}
