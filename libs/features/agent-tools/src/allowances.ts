import { Injectable } from '@nestjs/common';
import { Database, retention, sql } from '#platform/database';
import { conflict } from '#platform/http';
import type { AllowanceDto } from './agent.dto.js';

/** `chainDepth` limits the length of a chain of runs. These limit how much each run can start. */
const LIMITS = {
  cards: { most: 20, rule: 'A run may open' },
  messages: { most: 50, rule: 'A run may post' },
  comments: { most: 50, rule: 'A run may write' },
  moves: { most: 20, rule: 'A run may make' },
  questions: { most: 5, rule: 'A run may ask' },
  reasons: { most: 5, rule: 'A run that is stuck may give' },
  /** These count against the run that opened the first of the cards. */
  descendants: { most: 100, rule: 'A card that agents split, and split again, may have' },
};

type Kind = keyof typeof LIMITS;

export const ALLOWANCE_RETENTION = retention({
  removeWithRuns: (runs) => sql`DELETE FROM run_allowances WHERE run_id = ANY(${runs.map(({ id }) => id)})`,
});

@Injectable()
export class Allowances {
  constructor(private readonly db: Database) {}

  /** Runs in the action's transaction, so a refused action costs nothing and parallel ones cannot pass the limit. */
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
