import { Injectable } from '@nestjs/common';
import { addressOf, ItemReads, Items } from '#domain/projects';
import type { Run } from '#domain/runs';
import { isCard } from '#rules';

/**
 * Reads an item as its agent is done. What the agent did up to then is seen as the agent's, even if no poll came in time,
 * and whatever the same login does afterwards is a person's.
 */
@Injectable()
export class ClosingReads {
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
