import { addressOf, type StoredItem } from '#domain/projects';
import { ItemGone, TrackerError, type Tracker } from '#sources/port';

/**
 * Throws a write's error on, as `ItemGone` if the item no longer exists. Only a read can tell, since a tracker refuses
 * a write to a deleted item as it does one that the credential may not make.
 */
export async function explainRefusal(tracker: Tracker, item: StoredItem, error: unknown): Promise<never> {
  const isRefusal = error instanceof TrackerError && error.kind === 'permanent' && !(error instanceof ItemGone);
  // An item that was only ever posted may never have existed, and its poster should hear of that.
  if (!isRefusal || [401, 403].includes(error.status ?? 0) || !item.trackerUpdatedAt) throw error;
  const fetched = await tracker.read(addressOf(item)).catch((failure: unknown) => {
    // While the tracker cannot say, the write is tried again.
    throw failure instanceof TrackerError && failure.kind !== 'permanent' ? failure : error;
  });
  throw fetched ? error : new ItemGone('The item was deleted or moved away.');
}
