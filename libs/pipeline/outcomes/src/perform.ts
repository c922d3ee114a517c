import type { StoredItem } from '#domain/projects';
import { editNames, MARKERS, markersOn, withoutNames, type Item } from '#rules';
import { TrackerError, type Tracker } from '#sources/port';
import type { Effect } from './effect.entity.js';

/** What the tracker has confirmed so far, each as the change that it makes to the item. */
export type Landed = ((item: Item) => Partial<Item>)[];

export function markerEdit(label: string | null, item: StoredItem) {
  if (!label) return { add: [], remove: [MARKERS.inProgress] };
  // In-progress comes off unseen too: a write that we gave up on may have put it there.
  return {
    add: [label],
    remove: withoutNames([...new Set([MARKERS.inProgress, ...markersOn(item.snapshot.labels)])], [label]),
  };
}

/** Sends the effect. `landed` grows with each confirmation, so it is right even after a throw. */
export async function perform(
  tracker: Tracker,
  effect: Effect,
  item: StoredItem,
  landed: Landed,
  signal: AbortSignal,
): Promise<void> {
  const { id, write, attempts } = effect;
  const { key } = item;
  if (write.kind === 'comment')
    return tracker.postComment(key, { id, markdown: write.markdown, isRepeat: attempts > 1 }, signal);
  if (write.kind === 'custody') {
    if (!tracker.changeCustody) throw new TrackerError('permanent', "This tracker's items cannot be claimed.");
    const changed = await tracker.changeCustody(key, write.custody, id, signal);
    return void landed.push(() => changed);
  }
  if (write.kind === 'state') {
    const state = await tracker.setState(key, write.state, signal);
    return void landed.push(() => state);
  }
  if (write.kind === 'assignee') {
    const assignees = await tracker.setAssignee(key, write.assignee, signal);
    return void landed.push(() => ({ assignees }));
  }
  // One by one, never as a set, which would undo what a person changed meanwhile.
  const { add, remove } = write.kind === 'marker' ? markerEdit(write.label, item) : write;
  for (const label of remove) {
    const removed = await tracker.removeLabel(key, label, signal);
    landed.push(({ labels }) => ({ labels: withoutNames(labels, [label, ...removed]) }));
  }
  if (!add.length) return;
  const { added, displaced } = await tracker.addLabels(key, add, signal);
  landed.push(({ labels }) => ({ labels: editNames(labels, added, displaced) }));
}
