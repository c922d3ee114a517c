import { descriptionOf } from '#descriptions';
import type { Write } from '#pipeline/outcomes';
import { MARKER_LABELS, withoutNames, type Item } from '#rules';

/** Returns the item with the stored values of the fields that this write changes, so that our own write is not seen as a change. */
export function ignorePendingWrite(item: Item, stored: Item, write: Write): Item {
  if (write.kind === 'comment') return item;
  if (write.kind === 'custody') {
    const { state, isClosed, assignees } = write.custody.type === 'block' ? item : stored;
    return { ...item, state, isClosed, assignees };
  }
  if (write.kind === 'state') return { ...item, state: stored.state, isClosed: stored.isClosed };
  if (write.kind === 'assignee') return { ...item, assignees: stored.assignees };
  // Adding an exclusive label takes its sibling off, so there the write can touch any.
  if (write.kind === 'labels' && descriptionOf(item.provider)?.hasExclusiveLabels)
    return { ...item, labels: stored.labels };
  const touched = write.kind === 'marker' ? MARKER_LABELS : [...write.add, ...write.remove];
  const kept = withoutNames(stored.labels, withoutNames(stored.labels, touched));
  return { ...item, labels: [...withoutNames(item.labels, touched), ...kept] };
}

/** Lists are compared as sets, since a tracker may return labels in any order. */
export function isSameItem(a: Item, b: Item): boolean {
  return (Object.keys(b) as (keyof Item)[]).every((field) => {
    const [left, right] = [a[field], b[field]];
    if (!Array.isArray(left) || !Array.isArray(right)) return left === right;
    return left.length === right.length && left.every((name) => right.includes(name));
  });
}
