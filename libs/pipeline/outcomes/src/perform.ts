import { addressOf, type StoredItem } from '#domain/projects';
import { editNames, MARKERS, markersOn, withoutNames, type Item } from '#rules';
import { ItemGone, TrackerError, type Tracker } from '#sources/port';
import type { Effect } from './effect.entity.js';

/** What the tracker has confirmed so far, each as the change that it makes to the item. */
export type Landed = ((item: Item) => Partial<Item>)[];

/** What a write needs to know of its item. */
export type TargetItem = Pick<StoredItem, 'id' | 'orgId' | 'key' | 'snapshot' | 'trackerUpdatedAt'>;

export function markerEdit(label: string | null, item: TargetItem) {
  if (!label) return { add: [], remove: [MARKERS.inProgress] };
  // The in-progress marker is removed even if the stored item lacks it, since a write that we gave up on may have added it.
  return {
    add: [label],
    remove: withoutNames([...new Set([MARKERS.inProgress, ...markersOn(item.snapshot.labels)])], [label]),
  };
}

/** A route is checked when it is saved, but its project may have been replaced by one of another source since. */
function unableTo(what: string): never {
  throw new TrackerError('permanent', `This project's tracker cannot ${what}.`);
}

/** Sends the effect. `landed` grows with each confirmation, so it is right even after a throw. */
export async function perform(
  tracker: Tracker,
  effect: Effect,
  item: TargetItem,
  landed: Landed,
  signal: AbortSignal,
): Promise<void> {
  const { id, write, attempts } = effect;
  const { key } = item;
  if (write.kind === 'comment')
    return (
      tracker.postComment?.(key, { id, markdown: write.markdown, isRepeat: attempts > 1 }, signal) ??
      unableTo('take comments')
    );
  if (write.kind === 'custody') {
    const changed = (await tracker.changeCustody?.(key, write.custody, id, signal)) ?? unableTo('claim items');
    return void landed.push(() => changed);
  }
  if (write.kind === 'state') {
    const state = (await tracker.setState?.(key, write.state, signal)) ?? unableTo('set states');
    return void landed.push(() => state);
  }
  if (write.kind === 'assignee') {
    const assignees = (await tracker.setAssignee?.(key, write.assignee, signal)) ?? unableTo('assign items');
    return void landed.push(() => ({ assignees }));
  }
  // Labels are changed one by one. Replacing the whole set would undo what a person has changed meanwhile.
  const { add, remove } = write.kind === 'marker' ? markerEdit(write.label, item) : write;
  for (const label of remove) {
    const removed = (await tracker.removeLabel?.(key, label, signal)) ?? unableTo('label items');
    landed.push(({ labels }) => ({ labels: withoutNames(labels, [label, ...removed]) }));
  }
  if (!add.length) return;
  const { added, displaced } = (await tracker.addLabels?.(key, add, signal)) ?? unableTo('label items');
  landed.push(({ labels }) => ({ labels: editNames(labels, added, displaced) }));
}

/**
 * Throws a write's error on, as `ItemGone` if the item no longer exists. Only a read can tell, since a tracker refuses
 * a write to a deleted item as it does one that the credential may not make.
 */
export async function explainRefusal(tracker: Tracker, item: TargetItem, error: unknown): Promise<never> {
  const isRefusal = error instanceof TrackerError && error.kind === 'permanent' && !(error instanceof ItemGone);
  // An item that was only ever posted may never have existed, and its poster should hear of that.
  if (!isRefusal || [401, 403].includes(error.status ?? 0) || !item.trackerUpdatedAt) throw error;
  const fetched = await tracker.read(addressOf(item)).catch((failure: unknown) => {
    // While the tracker cannot say, the write is tried again.
    throw failure instanceof TrackerError && failure.kind !== 'permanent' ? failure : error;
  });
  throw fetched ? error : new ItemGone('The item was deleted or moved away.');
}
