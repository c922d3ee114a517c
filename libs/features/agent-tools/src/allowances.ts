import { Injectable } from '@nestjs/common';
import { Database, retention, sql } from '#platform/database';
import { conflict } from '#platform/http';
import type { AllowanceDto } from './agent.dto.js';

/** Chain depth bounds how long a chain gets. These bound how wide. */
const LIMITS = {
  cards: { most: 20, rule: 'A run may open' },
  messages: { most: 50, rule: 'A run may post' },
  comments: { most: 50, rule: 'A run may write' },
  moves: { most: 20, rule: 'A run may make' },
  reasons: { most: 5, rule: 'A run that is stuck may give' },
  /** Counted against the run that opened the first of them. */
  descendants: { most: 100, rule: 'A card that agents split, and split again, may have' },
};

type Kind = keyof typeof LIMITS;

export const ALLOWANCE_RETENTION = retention({
  removeWithRuns: (runs) => sql`DELETE FROM run_allowances WHERE run_id = ANY(${runs.map(({ id }) => id)})`,
});

@Injectable()
export class Allowances {
  constructor(private readonly db: Database) {}

  /** In the transaction of the act, so one that is refused costs nothing, and acts at once cannot pass the limit. */
  async spend(runId: string, kind: Kind): Promise<void> {
    const { most, rule } = LIMITS[kind];
    const { used } = await this.db.one<{ used: number }>`
      INSERT INTO run_allowances AS a VALUES (${runId}, ${kind}, 1)
      ON CONFLICT (run_id, kind) DO UPDATE SET used = a.used + 1 RETURNING used`;
    if (used > most) throw conflict('allowance_spent', `${rule} at most ${most} ${kind}. Put the rest in your answer.`);
  }

  async left(runId: string): Promise<AllowanceDto> {
    const rows = await this.db.sql<{ kind: Kind; used: number }>`
      SELECT kind, used FROM run_allowances WHERE run_id = ${runId}`;
    const of = (kind: Kind) => LIMITS[kind].most - (rows.find((row) => row.kind === kind)?.used ?? 0);
    return { cards: of('cards'), messages: of('messages'), comments: of('comments'), moves: of('moves') };
  }
}
