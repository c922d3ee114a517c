import { Injectable } from '@nestjs/common';
import { ArrayMaxSize } from 'class-validator';
import { RunnerIdentityDto } from '#domain/fleet';
import { Database } from '#platform/database';
import { Field } from '#platform/http';
import { BOARD, LANES_AT_A_TIME } from '#rules';

export class LaneKeysDto extends RunnerIdentityDto {
  @Field.strings(`The keys of up to ${LANES_AT_A_TIME} lanes that have a folder on the runner.`)
  @ArrayMaxSize(LANES_AT_A_TIME)
  keys!: string[];
}

export class FinishedLanesDto {
  @Field.strings(
    'Those whose pull request is merged, whose card is archived, or whose item is closed or gone, and that no work waits for.',
  )
  keys!: string[];
}

/** Tells a runner which lanes are finished. It looks at the items as they are now, so a runner that was away misses nothing. */
@Injectable()
export class FinishedLanes {
  constructor(private readonly db: Database) {}

  /**
   * A card in `done` counts as closed, but has yet to be integrated. An item that was only ever posted is not watched
   * either, and its runs say so by not being writable. Items on different hosts can have one ref, and so one key,
   * which is finished only when all of them are.
   */
  async among(orgId: string, keys: string[]): Promise<string[]> {
    const rows = await this.db.sql<{ key: string }>`
      SELECT lane.key FROM unnest(${keys}::text[]) lane (key),
        LATERAL (
          SELECT DISTINCT ON (item_id) item_id, trigger, created_at, ended_at FROM runs WHERE org_id = ${orgId} AND execution->'lane'->>'key' = lane.key
          ORDER BY item_id, created_at DESC) latest
        JOIN items ON items.id = latest.item_id
      GROUP BY lane.key HAVING bool_and(latest.ended_at IS NOT NULL
        AND CASE WHEN EXISTS (SELECT FROM pull_requests WHERE item_id = items.id AND state = 'merged' AND ended_at >= latest.created_at) THEN true
          WHEN items.watched THEN items.snapshot->'isClosed' = 'true' AND items.snapshot->>'provider' <> ${BOARD}
          ELSE latest.trigger->'writable' IS DISTINCT FROM 'false' END
        AND NOT EXISTS (SELECT FROM runs WHERE item_id = items.id AND ended_at IS NULL)
        AND NOT EXISTS (SELECT FROM requests WHERE item_id = items.id AND status IN ('waiting', 'held'))
        AND NOT EXISTS (SELECT FROM workflow_runs WHERE id = latest.trigger->>'workflowRunId' AND ended_at IS NULL))`;
    return rows.map(({ key }) => key);
  }
}
