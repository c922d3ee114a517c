import { Injectable } from '@nestjs/common';
import { addressOf, ItemReads, Items } from '#domain/projects';
import type { Run } from '#domain/runs';
import { retention, sql } from '#platform/database';
import { isCard, LONGEST_ABSENCE_DAYS } from '#rules';

/** A run is kept until its item has been read again, so that its agent's changes are not taken for a person's. */
export const UNREAD_RUN_RETENTION = retention({
  keeps: ({ orgId }) => [
    sql`SELECT r.id FROM runs r JOIN items i ON i.id = r.item_id JOIN projects p ON p.uid = i.project_uid
      WHERE r.org_id = ${orgId} AND i.watched AND p.provider <> 'board' AND r.ended_stamp > i.read_stamp
        AND coalesce(p.removed_at, now()) > now() - make_interval(days => ${LONGEST_ABSENCE_DAYS})`,
  ],
});

/**
 * Reads an item as its agent is done. What the agent did up to then is seen as the agent's, even if no poll came in time,
 * and whatever the same login does afterwards is a person's.
 */
@Injectable()
export class RunEndReads {
  constructor(
    private readonly items: Items,
    private readonly reads: ItemReads,
  ) {}

  async ask({ itemId, claimedAt }: Run): Promise<void> {
    const item = itemId && claimedAt ? await this.items.get(itemId) : undefined;
    if (!item?.watched || isCard(item.snapshot)) return;
    // The agent may have reviewed and been asked again, which leaves the item looking as it did.
    await this.reads.ask(item.projectUid, [{ ...addressOf(item), suspectHistory: item.snapshot.reviewers.length > 0 }]);
  }
}
